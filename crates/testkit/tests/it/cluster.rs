use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

use retopic_testkit::{Broker, Cluster, NewTopic, Result, Run, Scratch, Signal, wait_for};

#[test]
fn nodes_die_come_back_and_join() -> Result<()> {
    let cluster = Cluster::builder().brokers(1).setting("broker.session.timeout.ms", 4_000).start()?;
    let oracle = cluster.oracle();
    assert_eq!(cluster.add_broker(Some("b"))?, 2);
    assert_eq!(oracle.brokers()?, [Broker { id: 1, rack: None }, Broker { id: 2, rack: Some("b".into()) }]);
    oracle.create_topics(&[NewTopic::assigned("survivor", &[[1, 2]])])?;

    cluster.kill_broker(1)?;
    cluster.wait_until_gone(1)?;
    assert_eq!(oracle.topic("survivor")?.partitions[0].leader, Some(2));
    cluster.restart_broker(1)?;
    cluster.kill_controller();
    cluster.restart_controller()?;
    oracle.wait_until_in_sync(&["survivor"])?;
    oracle.elect_preferred_leaders(&["survivor"])?;
    assert_eq!(oracle.topic("survivor")?.partitions[0].leader, Some(1));

    let folder = cluster.folder().to_owned();
    drop(cluster);
    assert!(!folder.exists());
    Ok(())
}

/// The test runs itself again as the victim.
#[test]
fn a_killed_test_leaves_nothing_behind() -> Result<()> {
    const VICTIM: &str = "TESTKIT_VICTIM";
    const READY: &str = "the victim is ready";
    if env::var_os(VICTIM).is_some() {
        let scratch = Scratch::new()?;
        // It holds the victim's standard error open for as long as it lives.
        let mut server = scratch.adopt(Command::new("sleep").arg("3600").stdin(Stdio::null())).spawn()?;
        eprintln!("{}\n{READY}", scratch.path().display());
        return Ok(server.wait().map(drop)?);
    }
    let this_test = thread::current().name().unwrap().to_owned();
    let victim = Run::new(env::current_exe()?).args([&this_test, "--exact", "--nocapture"]).env(VICTIM, "1").spawn()?;
    victim.wait_for_stderr(READY)?;
    victim.signal(Signal::Kill);
    let closed = victim.wait_for_stderr("what is never printed").unwrap_err();
    assert!(closed.to_string().starts_with("the program never printed"), "{closed}");

    let stderr = victim.wait()?.stderr;
    let folder = Path::new(stderr.lines().next().unwrap());
    assert!(folder.is_absolute());
    wait_for("the folder to go", || Ok((!folder.exists()).then_some(())))
}

#[test]
fn a_missing_tool_is_an_error_that_says_what_to_install() {
    let error = retopic_testkit::java::run(Command::new("mvn").env("PATH", "/nonexistent")).unwrap_err();
    assert!(error.to_string().contains("apt-get install default-jdk-headless maven"), "{error}");
}
