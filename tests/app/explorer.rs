//! The explorer in a pseudo-terminal: how it begins, how it ends, and what it leaves behind.

use crate::support::Scratch;
use crate::terminal::Terminal;

const ENDLESS: &str = "exec $EMSCOPE @faithful -k 4 --tol 0 --max-iter 10000000";

#[test]
fn the_command_that_it_leaves_gives_the_fit_that_it_showed() {
    let scratch = Scratch::new();
    scratch.write("my data.csv", scratch.stdout("samples faithful"));
    for (keys, state) in [("+ricasss", "iter 3 "), ("+f", "converged"), ("r> ", "converged")] {
        let mut terminal = Terminal::run(&scratch, "exec $EMSCOPE 'my data.csv' -k 2 --paused");
        terminal.shows("iter 0 ").press(keys).shows(state).press("q");
        assert!(terminal.ends() == 0 && terminal.is_restored());

        let left = String::from_utf8_lossy(&terminal.received).rsplit_once("?1049l").unwrap().1.to_owned();
        let shown = left.split_once("log L ").unwrap().1.split(',').next().unwrap();
        let command = left.lines().last().unwrap().trim().replacen("emscope", "$EMSCOPE", 1);
        assert_eq!(Terminal::run(&scratch, &format!("{command} --json > fit.json")).ends(), 0);
        let model: serde_json::Value = serde_json::from_str(&scratch.read("fit.json")).unwrap();
        assert_eq!(format!("{:.2}", model["fit"]["log_likelihood"].as_f64().unwrap()), shown, "{command}");
    }
}

#[test]
fn censored_times_open_as_survival_curves_and_switch_to_a_histogram() {
    let scratch = Scratch::new();
    scratch.write("trial.csv", "days,died\n1,1\n2,0\n4,1\n6,1\n7,0\n9,0\n");
    let mut terminal = Terminal::run(&scratch, "exec $EMSCOPE trial.csv -c days --event died -k 1 --paused");
    terminal.shows("Kaplan-Meier").press("v").shows("redistributed").press("v").shows("Kaplan-Meier");
}

#[test]
fn bound_view_opens_after_an_extreme_row_is_inserted() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, "exec $EMSCOPE @assay --paused");
    terminal.shows("iter 0 ").press("I1e9\r").shows("601 rows").press("4").shows("ELBO by half step");
}

#[test]
fn every_ending_restores_the_terminal() {
    for ending in ["TERM", "INT", "HUP", "\x03"] {
        let scratch = Scratch::new();
        let mut terminal = Terminal::run(&scratch, ENDLESS);
        terminal.shows("running").press("m").shows("mouse is on");
        assert!(!terminal.is_restored());
        if ending == "\x03" { terminal.press(ending) } else { terminal.signal(ending) }.ends();
        assert!(terminal.is_restored(), "{ending:?}");
    }
}

#[test]
fn ctrl_z_gives_the_shell_a_sound_terminal_and_fg_takes_it_back() {
    let line = "set -m; $EMSCOPE @iris --paused; echo in the shell; read line; fg";
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, line);
    assert!(terminal.shows("iter 0 ").press("\x1a").shows("in the shell").is_restored());
    terminal.press("\n").shows("150 rows").press("s").shows("iter 1 ").press("q");
    assert!(terminal.ends() == 0 && terminal.is_restored());
}

#[test]
fn no_answer_from_the_terminal_is_left_for_the_shell() {
    let scratch = Scratch::new();
    let mut terminal =
        Terminal::run(&scratch, "$EMSCOPE @overlap; echo ready; read line; echo \"got [$line]\"");
    terminal.shows("iter 3 ").press("3q").shows("ready").press("x\n").shows("got [x]");
}

#[test]
fn a_terminal_that_never_answers_still_gets_every_frame() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, "exec $EMSCOPE @faithful");
    terminal.answers = false;
    terminal.shows("converged").press("?").shows("this help");
}

#[test]
fn a_plain_terminal_gets_plain_bytes() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, "LC_ALL=C TERM=vt100 exec $EMSCOPE @iris");
    terminal.shows("K=3").press("3").shows("ends at").press("q").ends();
    let sent = String::from_utf8(terminal.received.clone()).unwrap();
    assert!(sent.is_ascii() && !sent.contains("8;5;"));
}

#[test]
fn a_pipe_gives_the_data_while_the_terminal_gives_the_keys() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, "$EMSCOPE samples faithful | $EMSCOPE -k 2 --paused");
    terminal.shows("272 rows").press("+").shows("K=3").press("L").shows("clipboard");
    assert!(String::from_utf8_lossy(&terminal.received).contains("\x1b]52;c;ZW1zY29wZSBmaXQg"));
}

#[test]
fn a_followed_file_is_fitted_as_it_grows() {
    let scratch = Scratch::new();
    let faithful = scratch.stdout("samples faithful");
    let (early, late) = faithful.split_at(faithful.match_indices('\n').nth(100).unwrap().0 + 1);
    scratch.write("log.csv", early);
    let mut terminal = Terminal::run(&scratch, "exec $EMSCOPE log.csv -k 2 --follow");
    terminal.shows("100 rows").shows("converged");
    let mut file = std::fs::OpenOptions::new().append(true).open(scratch.path("log.csv")).unwrap();
    std::io::Write::write_all(&mut file, late.as_bytes()).unwrap();
    terminal.shows("272 rows").shows("continued").shows("log L -1130.26");
}

#[test]
fn a_followed_file_survives_a_bad_row_and_is_reloaded_when_replaced() {
    let scratch = Scratch::new();
    let faithful = scratch.stdout("samples faithful");
    scratch.write("log.csv", &faithful);
    let mut terminal = Terminal::run(&scratch, "exec $EMSCOPE log.csv -k 2 --follow");
    terminal.shows("272 rows");
    let mut file = std::fs::OpenOptions::new().append(true).open(scratch.path("log.csv")).unwrap();
    std::io::Write::write_all(&mut file, b"1,2,3,4\n3.5,70\n").unwrap();
    terminal.shows("273 rows").press("s").shows("paused").shows("1 line skipped");
    scratch.write("log.csv", "");
    terminal.shows("waiting for rows");
    assert!(!terminal.text().contains("273 rows"));
    scratch.write("log.csv", faithful.lines().take(91).map(|line| format!("{line}\n")).collect::<String>());
    assert!(!terminal.shows(" 90 rows").shows("log L -").text().contains("skipped"));
}

#[test]
fn bad_data_get_one_line_and_a_sound_terminal() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, "(sleep 0.3; echo x) | $EMSCOPE");
    assert!(terminal.ends() == 1 && terminal.is_restored());
    assert_eq!(terminal.text().trim().lines().count(), 1, "{}", terminal.text());
}

#[test]
fn without_a_screen_it_prints_the_report() {
    let scratch = Scratch::new();
    assert_eq!(scratch.stdout("@faithful"), scratch.stdout("fit @faithful"));
    let mut terminal = Terminal::run(&scratch, "TERM=dumb exec $EMSCOPE @faithful");
    assert!(terminal.ends() == 0 && !terminal.received.contains(&0x1b));
    assert!(
        scratch.stdout("lessons").contains("Local optima")
            && scratch.refusal("lessons nope").contains("heights")
    );
}
