use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::time::Duration;

use retopic_testkit::{ApiKey, Fault, Proxy, Result, Rule, Tool, java, wait_for};

use crate::CLUSTER;

/// A client with no retries, so that each fault shows.
struct BareClient(TcpStream);

impl BareClient {
    fn connect(proxy: &Proxy) -> Result<Self> {
        Ok(Self(TcpStream::connect(proxy.bootstrap().split(',').next().unwrap_or_default())?))
    }

    fn send(&mut self, api: ApiKey, version: i16, correlation_id: i32, body: &[u8]) -> Result<()> {
        let no_client_id = (-1_i16).to_be_bytes();
        let header = [(api as i16).to_be_bytes(), version.to_be_bytes()].concat();
        let request = [&header, &correlation_id.to_be_bytes()[..], &no_client_id, body].concat();
        Ok(self.0.write_all(&[&i32::try_from(request.len())?.to_be_bytes()[..], &request].concat())?)
    }

    fn create_topic(&mut self, name: &str) -> Result<Vec<u8>> {
        let (one, none) = (1_i32.to_be_bytes(), 0_i32.to_be_bytes());
        let (name_length, factor, timeout) =
            (i16::try_from(name.len())?.to_be_bytes(), [0, 1], 60_000_i32.to_be_bytes());
        let body = [&one[..], &name_length, name.as_bytes(), &one, &factor, &none, &none, &timeout, &[0]].concat();
        self.send(ApiKey::CreateTopics, 2, 1, &body)?;
        self.receive()
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let mut length = [0; 4];
        self.0.read_exact(&mut length)?;
        let mut reply = vec![0; u32::from_be_bytes(length).try_into()?];
        self.0.read_exact(&mut reply)?;
        Ok(reply)
    }
}

fn exists(topic: &str) -> Result<bool> {
    CLUSTER.oracle().wait_for_metadata()?;
    Ok(CLUSTER.oracle().topic_names()?.contains(topic))
}

#[test]
fn a_fault_decides_whether_the_write_lands() -> Result<()> {
    let proxy = CLUSTER.proxy();
    let dropped = proxy.add_rule(Rule::first(ApiKey::CreateTopics).fault(Fault::DropRequest));
    let lost = proxy.add_rule(Rule::nth(2, ApiKey::CreateTopics).fault(Fault::LoseReply));
    proxy.add_rule(Rule::nth(3, ApiKey::CreateTopics).fault(Fault::DeliverLate(Duration::from_millis(200))));
    proxy.add_rule(Rule::nth(4, ApiKey::CreateTopics).fault(Fault::Hang));

    assert!(BareClient::connect(&proxy)?.create_topic("dropped").is_err());
    assert!(dropped.get() && !lost.get());
    assert!(BareClient::connect(&proxy)?.create_topic("unanswered").is_err());
    assert!(exists("unanswered")?);
    assert!(BareClient::connect(&proxy)?.create_topic("late").is_err());
    wait_for("the late request", || Ok(exists("late")?.then_some(())))?;

    let mut impatient = BareClient::connect(&proxy)?;
    impatient.0.set_read_timeout(Some(Duration::from_millis(300)))?;
    assert!(impatient.create_topic("hung").is_err());
    wait_for("the fourth request", || Ok((proxy.take_traffic().count(ApiKey::CreateTopics) > 0).then_some(())))?;

    BareClient::connect(&proxy)?.create_topic("spared")?;
    assert_eq!([exists("dropped")?, exists("hung")?, exists("spared")?], [false, false, true]);
    Ok(())
}

#[test]
fn hooks_run_on_either_side_of_the_write() -> Result<()> {
    let proxy = CLUSTER.proxy();
    let (report, seen) = mpsc::channel();
    let look = move || report.send(exists("hooked").unwrap()).unwrap();
    proxy.add_rule(Rule::first(ApiKey::CreateTopics).before_request(look.clone()).before_reply(look));
    BareClient::connect(&proxy)?.create_topic("hooked")?;
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), [false, true]);
    Ok(())
}

#[test]
fn pipelined_requests_share_a_round_trip() -> Result<()> {
    let proxy = CLUSTER.proxy();
    proxy.set_round_trip(Duration::from_millis(400));
    let mut client = BareClient::connect(&proxy)?;
    for burst in [1..4, 4..5] {
        burst.clone().try_for_each(|id| client.send(ApiKey::ApiVersions, 0, id, &[]))?;
        for id in burst {
            assert_eq!(client.receive()?[..4], id.to_be_bytes());
        }
    }
    let traffic = proxy.take_traffic();
    assert_eq!((traffic.connections, traffic.count(ApiKey::ApiVersions), traffic.round_trips), (1, 4, 3));
    Ok(())
}

#[test]
fn kafkas_own_client_believes_the_limits() -> Result<()> {
    let proxy = CLUSTER.proxy();
    proxy.cap_version(ApiKey::Metadata, 7);
    proxy.hide_api(ApiKey::DescribeAcls);
    let list = |tool| java::run(CLUSTER.tool(tool)?.args(["--bootstrap-server", proxy.bootstrap(), "--list"]));

    list(Tool::Topics)?;
    let refusal = list(Tool::Acls).unwrap_err().to_string();
    assert!(refusal.contains("does not support DESCRIBE_ACLS"), "{refusal}");
    let requests = proxy.take_traffic().requests;
    assert_eq!(requests.iter().filter(|sent| sent.api == ApiKey::Metadata).map(|sent| sent.version).max(), Some(7));

    let mut old_client = BareClient::connect(&proxy)?;
    old_client.send(ApiKey::ApiVersions, 0, 1, &[])?;
    let reply = old_client.receive()?;
    let offered: Vec<_> = reply[10..].chunks(6).map(|entry| (entry[1], entry[5])).collect();
    assert_eq!(usize::from(reply[9]), offered.len());
    assert!(offered.contains(&(ApiKey::Metadata as u8, 7)));
    assert!(offered.iter().all(|&(key, _)| key != ApiKey::DescribeAcls as u8));
    Ok(())
}
