//! `producers` and `consumers`.

use std::collections::HashMap;
use std::marker::PhantomData;

use retopic_model::codes::input;
use retopic_model::{ClientSpec, Finding, GroupId, Presence, Span};
use serde_json::Value as Json;

use crate::reader::Reader;
use crate::record::{Fields, Record, Table, fields};
use crate::shape::{List, Scalar, Shape, Text, Whole, Word};
use crate::yaml::Node;

#[derive(Default)]
pub(crate) struct ClientEntry {
    name: Option<String>,
    principal: Option<String>,
    state: Presence,
    group: Option<GroupId>,
    instances: Option<usize>,
    downstream_limit: Option<usize>,
}

const CLIENT: Table<ClientEntry> = fields! {
    /// The application. A name alone only documents it.
    "name" => name: Text;
    /// Who gets the ACLs, such as `User:app-order`.
    "principal" => principal: Principal;
    /// `absent` revokes the ACLs, but keeps those that another entry still needs.
    "state" => state: Word<Presence>;
};

const READING: Table<ClientEntry> = fields! {
    /// The consumer group.
    "group" => group: Group;
    /// How many instances run.
    "instances" => instances: Whole<usize, 1, 1_000_000>;
    /// How many instances the systems behind this consumer can bear, such as the size of a connection pool.
    "downstreamLimit" => downstream_limit: Whole<usize, 1, 1_000_000>;
};

pub(crate) struct Producer;

impl Record for Producer {
    type Value = ClientEntry;
    const WHAT: &'static str = "a producer";
    const FIELDS: &'static [Table<ClientEntry>] = &[CLIENT];
    const ELSEWHERE: &'static [(Table<ClientEntry>, &'static str)] = &[(READING, "only a consumer has that")];
}

pub(crate) struct Consumer;

impl Record for Consumer {
    type Value = ClientEntry;
    const WHAT: &'static str = "a consumer";
    const FIELDS: &'static [Table<ClientEntry>] = &[CLIENT, READING];
}

struct Client<R>(PhantomData<R>);

impl<R: Record<Value = ClientEntry>> Shape for Client<R> {
    type Value = ClientSpec;

    fn read(reader: &mut Reader, node: &Node) -> Option<ClientSpec> {
        if node.text().is_some() {
            reader.wrong_type(node, "an entry such as `{principal: \"User:app\"}` or `{name: app}`");
            return None;
        }
        let errors = reader.errors();
        let ClientEntry { name, principal, state, group, instances, downstream_limit } =
            Fields::<R>::read(reader, node)?;
        if reader.errors() > errors {
            return None;
        }
        if principal.is_none() && state == Presence::Absent {
            reader.bad_value(&node.span, "`state: absent` needs the `principal` whose ACLs it revokes");
        } else if principal.is_none() && name.is_none() && group.is_none() {
            reader.bad_value(&node.span, format_args!("{} needs a `principal` or a `name`", R::WHAT));
        }
        Some(ClientSpec { span: node.span.clone(), name, principal, state, group, instances, downstream_limit })
    }

    fn schema() -> Json {
        Fields::<R>::schema()
    }
}

pub(crate) struct Clients<R>(PhantomData<R>);

impl<R: Record<Value = ClientEntry>> Shape for Clients<R> {
    type Value = Vec<ClientSpec>;

    fn read(reader: &mut Reader, node: &Node) -> Option<Vec<ClientSpec>> {
        let clients = List::<Client<R>>::read(reader, node)?;
        let mut first: HashMap<_, (Presence, &Span)> = HashMap::new();
        for client in &clients {
            let (state, span) = *first.entry(client.identity()).or_insert((client.state, &client.span));
            if state != client.state {
                reader.report(|| {
                    let who = client.principal.as_deref().unwrap_or_default();
                    let message =
                        format!("`{who}` is both granted and revoked; see also {}:{}", span.file.name, span.line);
                    Finding::error(input::CONFLICT, message).at(&client.span)
                });
            }
        }
        Some(clients)
    }

    fn schema() -> Json {
        List::<Client<R>>::schema()
    }
}

/// The longest string that Kafka's protocol carries.
const MAX_LENGTH: usize = i16::MAX as usize;

pub(crate) struct Principal;

impl Scalar for Principal {
    type Value = String;
    const EXPECTED: &'static str = "a principal such as `\"User:app\"`";

    fn parse(text: &str) -> Result<String, String> {
        let text = text.trim();
        let is_type =
            |kind: &str| !kind.is_empty() && kind.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        match text.split_once(':').filter(|(kind, _)| is_type(kind)) {
            None => Err(format!("`{text}` needs a type before the name, as in `User:{text}`")),
            Some((_, "")) => Err(format!("`{text}` has no name after the colon")),
            Some((_, name)) if name.starts_with(char::is_whitespace) => {
                Err(format!("`{text}` has a space after the colon, which Kafka would take as part of the name"))
            }
            Some(_) if text.len() > MAX_LENGTH || text.contains(char::is_control) => {
                Err(format!("a principal has no control characters and at most {MAX_LENGTH} bytes"))
            }
            // Kafka compares the type exactly, so an ACL for `user:app` would be stored and never apply.
            Some((kind, name)) if kind.eq_ignore_ascii_case("user") => Ok(format!("User:{name}")),
            Some(_) => Ok(text.into()),
        }
    }
}

pub(crate) struct Group;

impl Scalar for Group {
    type Value = GroupId;
    const EXPECTED: &'static str = "a group id";

    fn parse(text: &str) -> Result<GroupId, String> {
        match text.trim() {
            id if (1..=MAX_LENGTH).contains(&id.len()) => Ok(id.into()),
            _ => Err(format!("a group id has 1 to {MAX_LENGTH} bytes")),
        }
    }
}
