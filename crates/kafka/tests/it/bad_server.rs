//! Addresses that are dead, silent or not Kafka.

use retopic_kafka::{Error, ErrorKind};
use retopic_testkit::{Ports, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::connect;
use crate::matrix::newest;

const IMPATIENT: &[&str] = &["socket.connection.setup.timeout.ms=500"];
/// Offers Metadata in version 4, as the answer to request 0.
const VERSIONS: &[u8] = b"\0\0\0\x13\0\0\0\0\0\0\x02\0\x03\0\x04\0\x04\0\0\0\0\0\0";

/// Answers each connection's requests with `replies` in turn, and then says nothing.
async fn server(replies: &'static [&'static [u8]]) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?.to_string();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            tokio::spawn(async move {
                for reply in replies {
                    let length = stream.read_u32().await?;
                    stream.read_exact(&mut vec![0; length as usize]).await?;
                    stream.write_all(reply).await?;
                }
                stream.read_to_end(&mut Vec::new()).await
            });
        }
    });
    Ok(address)
}

async fn first_error(address: &str) -> Error {
    let client = connect(address, &[IMPATIENT[0], "request.timeout.ms=500", "default.api.timeout.ms=500"]).await;
    async { client?.metadata(None).await }.await.expect_err("the server is no broker")
}

#[tokio::test]
async fn each_bad_address_is_named_with_its_stage_and_none_stops_a_good_one() -> Result<()> {
    let ports = Ports::reserve()?;
    let (closed, silent) = (format!("127.0.0.1:{}", ports.take()?), server(&[]).await?);
    // The resolver refuses an empty label without asking anybody.
    let bad = format!("{closed}, a..b:9092, {silent}");
    let error = connect(&bad, IMPATIENT).await.err().unwrap();
    assert_eq!(error.kind, ErrorKind::Unreachable);
    for line in [format!("{closed}: TCP: Connection refused"), "a..b:9092: DNS: ".into(), format!("{silent}: no reply")]
    {
        assert!(error.message.contains(&line), "{error}");
    }
    let client = connect(&format!("{bad},{}", newest().bootstrap()), &[]).await?;
    assert_eq!(client.metadata(Some(&[])).await?.brokers.len(), 2);
    Ok(())
}

#[tokio::test]
async fn a_false_frame_is_refused_with_its_cause() -> Result<()> {
    let cases: [(&[&[u8]], &str); 8] = [
        (&[b"HTTP/1.1 400 Bad Request\r\n\r\n"], "speaks HTTP"),
        (&[b"\x15\x03\x03\0\x02\x02\x50"], "speaks TLS"),
        (&[b"\0\x10\0\0"], "claims 1048576 bytes"),
        (&[b"\0\0\0\x04\0\0\0\x09"], "does not belong"),
        (&[VERSIONS, b"\xff\xff\xff\xff"], "claims 4294967295 bytes"),
        (&[VERSIONS, b"\x10\0\0\x01"], "claims 268435457 bytes"),
        (&[VERSIONS, b"\x10\0\0\0\0\0\0\x01"], "no reply within"),
        // Two thousand million brokers in twelve bytes.
        (&[VERSIONS, b"\0\0\0\x0c\0\0\0\x01\0\0\0\0\x7f\xff\xff\xff"], "cannot read the Metadata reply"),
    ];
    for (replies, cause) in cases {
        let address = server(replies).await?;
        let error = first_error(&address).await;
        assert!(error.message.contains(cause) && error.message.contains(&address), "{error}");
    }
    Ok(())
}
