use super::*;

fn shell(script: &str) -> Child {
    Program::find("sh").unwrap().spawn(&["-c", script], usize::MAX).unwrap()
}

fn ample() -> Limits {
    Limits::for_time(Duration::from_secs(60))
}

fn all_output(mut child: Child) -> String {
    let mut output = Vec::new();
    while child.receive(&mut output, &ample()).unwrap() > 0 {}
    String::from_utf8(output).unwrap()
}

#[test]
fn a_large_echo_does_not_deadlock() {
    let (mut child, text) = (shell("cat"), "abc".repeat(1 << 20));
    child.send(text.as_bytes(), &ample()).unwrap();
    child.close_input();
    assert_eq!(all_output(child), text);
}

#[test]
fn a_send_that_was_stopped_is_finished_later() {
    let (mut child, text) = (shell("cat"), "abc".repeat(1 << 20));
    child.pause();
    assert_eq!(child.send(text.as_bytes(), &Limits::for_time(Duration::ZERO)), Err(Stop::Time));
    child.close_input();
    assert_eq!(all_output(child), text);
}

#[test]
fn input_can_be_opened_by_name() {
    let child = Program::find("cat").unwrap().spawn_with_input(&["/dev/stdin"], b"text", usize::MAX);
    assert_eq!(all_output(child.unwrap()), "text");
}

#[test]
fn a_dead_child_is_an_end_of_file() {
    let mut child = shell("exit 3");
    child.send(&vec![0; 1 << 20], &ample()).unwrap();
    assert_eq!(child.receive(&mut Vec::new(), &ample()), Ok(0));
    assert!(!child.is_alive());
}

#[test]
fn a_child_starts_with_a_cap_and_with_no_signal_blocked() {
    let child = Program::find("sh").unwrap().spawn(&["-c", "ulimit -d; exec grep SigBlk /proc/self/status"], 1 << 30);
    assert_eq!(all_output(child.unwrap()), "1048576\nSigBlk:\t0000000000000000\n");
}

#[test]
fn closing_the_lifeline_kills_the_whole_group() {
    let mut child = shell("sleep 100 & echo started; wait");
    child.receive(&mut Vec::new(), &ample()).unwrap();
    child._lifeline = Lifeline::new().unwrap();
    assert_eq!(all_output(child), "");
}

#[test]
fn a_child_outlives_the_thread_that_started_it() {
    let mut child = std::thread::spawn(|| shell("cat")).join().unwrap();
    child.send(b"alive", &ample()).unwrap();
    child.close_input();
    assert_eq!(all_output(child), "alive");
}

#[test]
fn a_dropped_child_is_reaped() {
    let mut child = shell("while :; do :; done");
    let entry = format!("/proc/{}", child.process.id);
    child.pause();
    drop(child);
    assert!(!Path::new(&entry).exists());
}

#[test]
fn endless_output_is_refused() {
    let (mut child, mut output) = (shell("cat /dev/zero"), Vec::new());
    let stop = std::iter::repeat_with(|| child.receive(&mut output, &ample())).find_map(Result::err);
    assert_eq!(stop, Some(Stop::Memory));
}
