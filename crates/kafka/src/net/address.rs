//! A broker's host and port.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub host: String,
    pub port: u16,
}

impl FromStr for Address {
    type Err = String;

    /// Takes what Kafka's tools take: `host:port` or `[::1]:port`, with or without a listener's `NAME://`.
    fn from_str(text: &str) -> Result<Self, String> {
        // Not quoted, since what does not belong may be a secret.
        if text.contains(['@', '=']) {
            return Err("an address is HOST:PORT, with no user, password or setting in it".into());
        }
        let bare = text.split_once("://").map_or(text, |(_, rest)| rest);
        let Some((host, port)) = bare.rsplit_once(':').filter(|_| !bare.ends_with(']')) else {
            return Err(format!("{text:?} has no port; write one, such as {:?}", format!("{bare}:9092")));
        };
        let port = port.parse().ok().filter(|&port| port != 0);
        let port = port.ok_or_else(|| format!("the port of {text:?} is not a number from 1 to 65535"))?;
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:%".contains(c)) {
            return Err(format!("{text:?} does not start with a host name or an IP address"));
        }
        Ok(Self { host: host.to_owned(), port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_kafkas_tools_take() {
        for (typed, meant) in [("b-1.x:9092", "b-1.x:9092"), ("SASL_SSL://b:1", "b:1"), ("[::1]:9", "[::1]:9")] {
            assert_eq!(typed.parse::<Address>().unwrap().to_string(), meant);
        }
    }

    #[test]
    fn names_what_is_wrong() {
        for (typed, cause) in
            [("b", "no port"), ("[::1]", "no port"), ("b:70000", "1 to 65535"), (":1", "host"), ("u:p@b:1", "no user")]
        {
            assert!(typed.parse::<Address>().unwrap_err().contains(cause), "{typed}");
        }
    }
}
