//! Files that people save by mistake in place of a grid, a pattern or a rule file.

const PAGE_MARKS: [&str; 6] = ["<!doctype", "<html", "<head", "<body", "<?xml", "<pre"];
const REPLY_MARKS: [&str; 7] = [
    "please log in",
    "please don't repeatedly request",
    "404 not found",
    "404: not found",
    "400 bad request",
    "403 forbidden",
    "internal server error",
];

/// What a file with this line most likely is, and a hint, given what it was `meant` to be, such as "grid".
pub fn recognise(line: &str, meant: &str) -> Option<(&'static str, String)> {
    let line = line.to_ascii_lowercase();
    if PAGE_MARKS.iter().any(|mark| line.starts_with(mark)) {
        Some(("a web page", format!("save the {meant} itself as plain text, not the page that shows it")))
    } else if REPLY_MARKS.iter().any(|mark| line.contains(mark)) {
        Some(("a web site's refusal", "the download failed: log in, and fetch the input again".into()))
    } else {
        line.starts_with("{\\rtf").then(|| ("rich text", "save the file as plain text".into()))
    }
}
