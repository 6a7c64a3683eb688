//! A followed file through bad rows, rotation, truncation and rewriting.

use std::fs;
use std::io::Write;

use super::*;

fn follow_new_file(contents: &str) -> (tempfile::TempDir, std::path::PathBuf, Follower) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("log");
    fs::write(&path, contents).unwrap();
    let follower = Follower::new(&Source::Path(path.clone()), &ReadOptions::default(), &Watch::default());
    (directory, path, follower)
}

/// The next events up to the one with the row `last`: the first cell of each row, `reset` or `!LINE`.
fn read_events_until(follower: &mut Follower, last: &str) -> String {
    let mut events: Vec<String> = Vec::new();
    while events.last().is_none_or(|event| event != last) {
        match follower.next().unwrap().unwrap() {
            FollowEvent::Rows(table) => {
                events.extend((0..table.rows()).map(|row| table.columns()[0].source_cell(row).into()))
            }
            FollowEvent::Reset => events.push("reset".into()),
            FollowEvent::Skipped(error) => events.push(format!(
                "!{}",
                error.to_string().split(" line ").nth(1).unwrap().split(' ').next().unwrap()
            )),
        }
    }
    events.join(" ")
}

#[test]
fn a_replaced_file_is_read_again_from_its_start() {
    let shorter = "x,y\n7.50,1\n9.5,1\n";
    for (is_rotated, contents) in
        [(true, shorter), (false, shorter), (false, "x,y\n7.50,1.000000000000000\n9.5,1\n")]
    {
        let (_directory, path, mut follower) = follow_new_file("x,y\n1.5,1\n2.5,1\n3.5,1\n");
        assert_eq!(read_events_until(&mut follower, "3.5"), "1.5 2.5 3.5");
        if is_rotated {
            fs::rename(&path, path.with_extension("1")).unwrap();
        }
        fs::write(&path, contents).unwrap();
        assert_eq!(read_events_until(&mut follower, "9.5"), "reset 7.50 9.5");
    }
}

#[test]
fn rows_arrive_after_bad_ones() {
    let cases: [(&str, &[u8], &str); 3] = [
        ("x,y\n1.5,1\n2.5,1\n", b"7,7,7\n3.5,1\n\xff,1\n9.5,1\n", "!4 3.5 !6 9.5"),
        ("x,y\n1.5,1\n2.5,1\n", b"3.5,\"1\n4.5,1\n9.5,1\n", "3.5 4.5 9.5"),
        ("{\"x\":1.5}\n{\"x\":2.5}\n", b"{\"x\":3.5}\n{\"x\":\n{\"x\":9.5}\n", "3.5 !4 9.5"),
    ];
    for (start, appended, expected) in cases {
        let (_directory, path, mut follower) = follow_new_file(start);
        read_events_until(&mut follower, "2.5");
        fs::OpenOptions::new().append(true).open(path).unwrap().write_all(appended).unwrap();
        assert_eq!(read_events_until(&mut follower, "9.5"), expected);
    }
}
