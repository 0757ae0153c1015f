use std::time::Duration;

use retopic_testkit::{Result, Run, Signal};

fn shell(script: &str) -> Run {
    Run::new("sh").args(["-c", script])
}

#[test]
fn input_output_and_exit_code_pass_through() -> Result<()> {
    let outcome = shell("cat; echo $WORD >&2; exit 3").env("WORD", "oops").stdin(r#"{"a": 1}"#).run()?.exited(3)?;
    assert_eq!(outcome.json()?["a"], 1);
    assert_eq!(outcome.stderr, "oops\n");
    assert!(outcome.exited(0).unwrap_err().to_string().contains("oops"));
    Ok(())
}

#[test]
fn a_handle_taken_before_the_start_signals_the_program() -> Result<()> {
    let run = shell("echo ready >&2; exec sleep 600");
    let signals = run.signals();
    let running = run.spawn()?;
    running.wait_for_stderr("ready")?;
    signals.send(Signal::Stop);
    assert!(!running.has_ended());
    signals.send(Signal::Kill);
    assert_eq!(running.wait()?.code, None);
    Ok(())
}

#[test]
fn a_program_that_hangs_is_an_error() {
    let error = shell("exec sleep 600").deadline(Duration::from_millis(10)).run().unwrap_err();
    assert!(error.to_string().contains("still ran"), "{error}");
}
