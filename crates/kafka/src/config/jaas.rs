//! JAAS syntax: `com.example.LoginModule required name="value" …;`
//!
//! Errors quote none of the text, since a stray quote can turn part of a password into any token.

use std::iter::Peekable;
use std::str::Chars;

pub(crate) struct LoginModule {
    pub class: String,
    pub options: Vec<(String, String)>,
}

#[derive(PartialEq)]
enum Token {
    Text(String),
    Mark(char),
}

const MARKS: &str = "=;{}";
const FLAGS: [&str; 4] = ["required", "requisite", "sufficient", "optional"];

/// Reads the value of `sasl.jaas.config`.
pub(crate) fn parse_module(text: &str) -> Result<LoginModule, &'static str> {
    module(&tokens(text)?)
}

/// Reads the `KafkaClient { … };` section of a JAAS file.
pub(crate) fn parse_file(text: &str) -> Result<LoginModule, &'static str> {
    let tokens = tokens(text)?;
    let opening = [Token::Text("KafkaClient".into()), Token::Mark('{')];
    let start = tokens.windows(2).position(|pair| pair == opening).ok_or("has no `KafkaClient` section")?;
    let section = &tokens[start + 2..];
    let end = section.iter().position(|token| *token == Token::Mark('}')).ok_or("lacks a closing `}`")?;
    module(&section[..end])
}

fn module(tokens: &[Token]) -> Result<LoginModule, &'static str> {
    let (class, mut rest) = match tokens {
        [Token::Text(class), Token::Text(flag), rest @ ..] if FLAGS.contains(&&*flag.to_lowercase()) => (class, rest),
        _ => return Err("must start with a login module's class and `required`, with no quotes around the whole"),
    };
    let mut options = Vec::new();
    loop {
        match rest {
            [Token::Text(name), Token::Mark('='), Token::Text(value), more @ ..] => {
                options.push((name.clone(), value.clone()));
                rest = more;
            }
            [Token::Mark(';')] => return Ok(LoginModule { class: class.clone(), options }),
            [Token::Mark(';'), ..] => return Err("must hold one login module, and nothing after its `;`"),
            [] => return Err("must end with `;`, and each line before its last with `\\`"),
            _ => return Err("has an option that is not of the form name=\"value\""),
        }
    }
}

fn tokens(text: &str) -> Result<Vec<Token>, &'static str> {
    let mut tokens = Vec::new();
    let mut characters = text.chars().peekable();
    while let Some(first) = characters.next() {
        match (first, characters.peek()) {
            ('/', Some('/')) => drop(characters.find(|&c| c == '\n')),
            ('/', Some('*')) => {
                let mut previous = ' ';
                characters.by_ref().skip(1).find(|&c| (std::mem::replace(&mut previous, c), c) == ('*', '/'));
            }
            ('"' | '\'', _) => tokens.push(Token::Text(quoted(&mut characters, first).ok_or("has an unclosed quote")?)),
            ('“' | '”' | '‘' | '’', _) => return Err("has typographic quotes; use straight ones"),
            _ if MARKS.contains(first) => tokens.push(Token::Mark(first)),
            _ if first.is_whitespace() => {}
            _ => {
                let rest = std::iter::from_fn(|| characters.next_if(|&c| !c.is_whitespace() && !MARKS.contains(c)));
                tokens.push(Token::Text(std::iter::once(first).chain(rest).collect()));
            }
        }
    }
    Ok(tokens)
}

/// With the escapes of Java's `StreamTokenizer`.
fn quoted(characters: &mut Peekable<Chars<'_>>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match characters.next()? {
            end if end == quote => return Some(text),
            '\\' => match characters.next()? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                first @ '0'..='7' => {
                    let more = std::iter::from_fn(|| characters.next_if(|c| c.is_digit(8)));
                    let digits: String =
                        std::iter::once(first).chain(more.take(if first <= '3' { 2 } else { 1 })).collect();
                    u8::from_str_radix(&digits, 8).ok()?.into()
                }
                other => other,
            },
            other => other,
        });
    }
}
