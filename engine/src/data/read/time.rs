//! Times as text, with every digit that the source has.

pub const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;
pub const NANOSECONDS_PER_DAY: i128 = 86_400 * NANOSECONDS_PER_SECOND;

/// A time of day or a duration as `26:30:00`. As in pandas, a fraction has six digits, or nine if it needs them.
pub fn format_clock_time(nanoseconds: i128) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let seconds = nanoseconds.abs() / NANOSECONDS_PER_SECOND;
    let fraction = match nanoseconds.abs() % NANOSECONDS_PER_SECOND {
        0 => String::new(),
        fraction if fraction % 1000 == 0 => format!(".{:06}", fraction / 1000),
        fraction => format!(".{fraction:09}"),
    };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
