//! Files as people write them.

use std::fs;

use super::*;
use crate::ErrorKind;

const PLAIN: &str = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n";
const MODULE: &str = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required";

fn with_file<T>(content: impl AsRef<[u8]>, sources: ConfigSources, read: impl Fn(&ConfigSources) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    read(&ConfigSources { command_config: Some(file.path().into()), ..sources })
}

fn value(content: impl AsRef<[u8]>, sources: ConfigSources, key: &str) -> String {
    with_file(content, sources, |sources| {
        let mut settings = Settings::gather(sources).unwrap();
        login_options::expand(&mut settings, sources).unwrap();
        settings.text(key).unwrap().to_owned()
    })
}

fn env(variables: &[(&str, &str)]) -> ConfigSources {
    let env = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    ConfigSources { env, ..ConfigSources::default() }
}

fn load(content: impl AsRef<[u8]>) -> Result<ClientConfig, Error> {
    with_file(content, ConfigSources { bootstrap: Some("b:1".into()), ..env(&[]) }, ClientConfig::load)
}

#[test]
fn later_sources_win_under_any_spelling() {
    let file = format!("metadata.broker.list=file:1\n{MODULE} username=u password=file;");
    let mut sources = env(&[("RETOPIC_SASL_PASSWORD", "")]);
    let read =
        |sources: &ConfigSources| ["bootstrap.servers", "sasl.password"].map(|key| value(&file, sources.clone(), key));
    assert_eq!(read(&sources), ["file:1", "file"]);
    sources =
        env(&[("RETOPIC_BOOTSTRAP_SERVER", "env:1"), ("RETOPIC_SASL_PASSWORD", "env"), ("RETOPIC_FORMAT", "json")]);
    assert_eq!(read(&sources), ["env:1", "env"]);
    sources.overrides = vec!["bootstrap.servers=x:1".into(), "sasl.password=x=y".into()];
    assert_eq!(read(&sources), ["x:1", "x=y"]);
    sources.bootstrap = Some("flag:1".into());
    assert_eq!(read(&sources), ["flag:1", "x=y"]);
}

#[test]
fn properties_follow_javas_syntax() {
    for (text, expected) in [
        ("sasl.password = a=b:c #d  ", "a=b:c #d"),
        ("  sasl.password:a", "a"),
        ("sasl.password\ta", "a"),
        ("SASL_PASSWORD=a", "a"),
        ("sasl.password=old\nsasl.password=new", "new"),
        ("# C:\\users\\\nsasl.password=a\\\r\n   b\\\r#c", "ab#c"),
        ("sasl.password=a\\\\\n!other=b", "a\\"),
        ("sasl.password=a\\", "a"),
        ("sasl\\.password=\\u00e9\\ud83d\\ude00\\t\\q", "é😀\tq"),
        ("sasl.password=${not a reference} ${vault:x} ${", "${not a reference} ${vault:x} ${"),
    ] {
        assert_eq!(value(text, env(&[]), "sasl.password"), expected, "{text}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "sasl.password=pä\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1_comment = [b"# caf\xe9\n", text.as_bytes()].concat();
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16, latin1_comment] {
        assert_eq!(value(bytes, env(&[]), "sasl.password"), "pä");
    }
    assert!(load(b"sasl.password=p\xe4").unwrap_err().message.contains(":1: `sasl.password` is not UTF-8"));
}

#[test]
fn jaas_follows_javas_syntax() {
    for (options, expected) in [
        (r#"password="a;b=c // d";"#, "a;b=c // d"),
        (r#"password='say "a"' ;"#, r#"say "a""#),
        (r#"password="a\\"b\\\\c\\101";"#, r#"a"b\cA"#),
        (r#"/* password="a" */ password=bare user_x="y" debug=true; // c"#, "bare"),
        (r#"password="old" password="new";"#, "new"),
    ] {
        assert_eq!(value(format!("{MODULE} {options}"), env(&[]), "sasl.password"), expected, "{options}");
    }
    let extensions = format!("{MODULE} extension_logicalCluster='lkc-1' extension_pools='a,b';");
    assert_eq!(value(extensions, env(&[]), "sasl.oauthbearer.extensions"), r"pools=a\,b,logicalCluster=lkc-1");
}

#[test]
fn providers_fill_in_references_once() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("secrets"), "key=from-file\n").unwrap();
    fs::write(folder.path().join("mounted"), "from-dir\n").unwrap();
    let text = format!(
        "config.providers.vars.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider\n\
         producer.sasl.password=${{env:UNSET}}\n\
         sasl.password=${{vars:A}} ${{file:{0}/secrets:key}} ${{dir:{0}:mounted}}",
        folder.path().display()
    );
    assert_eq!(value(text, env(&[("A", "${env:A}")]), "sasl.password"), "${env:A} from-file from-dir");
}

#[test]
fn settings_for_producers_consumers_and_brokers_are_ignored() {
    let text = "acks=all\ngroup.id=g\nkey.serializer=X\nschema.registry.ssl.truststore.location=/x\n\
                ssl.client.auth=required\nsasl.login.refresh.window.factor=0.8\nrequest.timeout.ms=\"7\"";
    assert_eq!(load(text).unwrap().timeouts.request, Duration::from_millis(7));
}

#[test]
fn a_mistake_is_named_with_its_line_and_without_the_secret() {
    let jaas = |rest: &str| format!("{PLAIN}{MODULE} {rest}");
    let oauth = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url";
    for (text, cause) in [
        (
            "\nsecurty.protocol=SSL".to_owned(),
            ":2: `securty.protocol` is not a security setting that retopic knows; did you",
        ),
        ("ssl.engine.factory.class=Mine".into(), "`ssl.engine.factory.class` is not a security setting"),
        ("ssl.keystore.passwordhunter2".into(), ":1: this key is not"),
        ("sasl.password=hunter2".into(), "`security.protocol` is not set"),
        ("security.protocol=TLS".into(), "is `TLS`, and must be one of PLAINTEXT, SSL"),
        ("security.protocol=SSL\\\nssl.key.password=hunter2".into(), "is `SSLssl.key.password…`"),
        ("security.protocol=SSL\nssl.key.location=-----BEGIN hunter2".into(), "cannot read …"),
        ("security.protocol=SSL\nssl.ca.pem=-----BEGIN X-----\nhunter2".into(), "no `-----END` line"),
        ("security.protocol=SSL\nssl.enabled.protocols=TLSv1".into(), "must list TLSv1.2 or TLSv1.3"),
        ("security.protocol=SSL\nssl.ca.location='/dev/zero'".into(), "larger than the limit"),
        ("request.timeout.ms=30s".into(), "must be a number of milliseconds"),
        ("sasl.password=hunter2\\user".into(), ":1: `\\u` must start an escape"),
        ("a\0=\0".into(), "not a properties file"),
        (PLAIN.into(), "SASL needs a username"),
        (format!("{PLAIN}sasl.password=hunter2${{env:UNSET}}"), "the variable UNSET"),
        (format!("{PLAIN}config.providers.v.class=a.Vault\nsasl.password=${{v:x}}"), "the Java class `Vault`"),
        (format!("{PLAIN}sasl.login.callback.handler.class=a.Mine"), "the Java class `a.Mine`"),
        (format!("{PLAIN}sasl.jaas.config=a.Mine required;"), "the Java class `a.Mine`"),
        (format!("{PLAIN}sasl.jaas.config=\"a.PlainLoginModule required password='hunter2';\""), "no quotes around"),
        (jaas("username=\"u\"\n  password=\"hunter2\";"), ":3: `sasl.jaas.config` must end with `;`"),
        (jaas("password=\"hunter2;"), "unclosed quote"),
        (jaas("password=\"a\"hunter2\"\";"), "not of the form name=\"value\""),
        (jaas("password=“hunter2”;"), "typographic quotes"),
        (jaas("pasword=\"hunter2\";"), "did you mean `password`?"),
        (format!("{oauth}=hunter2@host/token"), "must start with https://"),
        (format!("{oauth}=file:/t\nsasl.oauthbearer.extensions=auth=hunter2"), "other than `auth`"),
    ] {
        let error = load(&text).unwrap_err();
        assert!(error.message.contains(cause) && !error.message.contains("hunter2"), "{error}");
        assert_eq!(error.kind, ErrorKind::Config);
    }
}

#[test]
fn the_debug_form_holds_no_secret() {
    let config = load(format!("{PLAIN}sasl.username=u\nsasl.password=hunter2")).unwrap();
    assert_eq!(format!("{config:?}"), r#"ClientConfig { bootstrap: "b:1", tls: false, sasl: Some("PLAIN"), .. }"#);
}
