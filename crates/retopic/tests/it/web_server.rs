//! A server on loopback that stands in for a webhook or a code host's API.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result};

pub(crate) struct Request {
    /// Such as `POST /hook`.
    pub line: String,
    /// In lower case.
    pub headers: Vec<String>,
    pub body: String,
}

pub(crate) struct WebServer {
    pub url: String,
    requests: Receiver<Request>,
}

impl WebServer {
    /// `answer` turns a request's line into a status and a body.
    pub(crate) fn start(mut answer: impl FnMut(&str) -> (u16, String) + Send + 'static) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}", listener.local_addr()?);
        let (record, requests) = mpsc::channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read(&stream) else { continue };
                let (status, body) = answer(&request.line);
                let head = format!("HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {}", body.len());
                let _ = record.send(request);
                let _ = write!(stream, "{head}\r\nLocation: /elsewhere\r\n\r\n{body}");
            }
        });
        Ok(Self { url, requests })
    }

    pub(crate) fn take_requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

fn read(stream: &TcpStream) -> Result<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let line = lines.next().context("no request")?.trim_end_matches(" HTTP/1.1").to_owned();
    let headers: Vec<_> = lines.map(|header| header.to_lowercase()).collect();
    let length = headers.iter().find_map(|header| header.strip_prefix("content-length: ")).unwrap_or("0").parse()?;
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body)?;
    Ok(Request { line, headers, body })
}
