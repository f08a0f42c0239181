//! A run of the whole file, whose reports, pictures and printed lines go to the page as they come.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value as Json, json};
use web_time::Instant;

use super::project::{Project, budget};
use super::{Listener, Reply};
use crate::api::world::in_memory;
use crate::base::{Error, shorten};
use crate::formats::picture::Film;
use crate::run::frame::Frame;
use crate::run::value::Value;
use crate::run::{Observer, Output};

/// Of each kind. More would swamp the page, so they are only counted.
const MOST_REPORTS: usize = 1000;
const MOST_PRINTS: usize = 200;
const MOST_PICTURES: usize = 24;
const MOST_CHARS: usize = 10_000;

/// Says how many milliseconds the run took, and how many of its results were left out.
pub fn run(project: &Project, listener: Listener) -> Result<Json, Error> {
    let (reports, prints, pictures, left_out) = Default::default();
    let post = Arc::new(Post { listener, began: Instant::now(), reports, prints, pictures, left_out });
    let mut options = project.options()?;
    options.limits.observer = Some(post.clone());
    project.start(&project.rules()?.0, &options, &mut &*post)?.finish(&mut &*post)?;
    Ok(json!({ "time": post.time(), "leftOut": post.left_out.load(Ordering::Relaxed) }))
}

struct Post {
    listener: Listener,
    began: Instant,
    reports: AtomicUsize,
    prints: AtomicUsize,
    pictures: AtomicUsize,
    left_out: AtomicUsize,
}

impl Post {
    fn time(&self) -> f64 {
        self.began.elapsed().as_secs_f64() * 1e3
    }

    fn has_room(&self, count: &AtomicUsize, most: usize) -> bool {
        let has_room = count.load(Ordering::Relaxed) < most;
        if has_room { count } else { &self.left_out }.fetch_add(1, Ordering::Relaxed);
        has_room
    }
}

impl Output for &Post {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        if self.has_room(&self.reports, MOST_REPORTS) {
            let value = shorten(&value.to_string(), MOST_CHARS);
            (self.listener)(
                json!({ "kind": "report", "name": name, "value": value, "time": self.time() }).into(),
            );
        }
        Ok(())
    }

    fn show(&mut self, frame: &Frame) -> Result<(), Error> {
        if self.has_room(&self.pictures, MOST_PICTURES) {
            let mut film = Film::new(None, Default::default(), budget());
            film.add(0, frame.clone())?;
            (self.listener)(Reply {
                json: json!({ "kind": "show" }),
                bytes: in_memory(|out| film.write_png(out))?,
            });
        }
        Ok(())
    }
}

impl Observer for Post {
    fn before_step(&self, _: i64) -> Result<(), Error> {
        Ok(())
    }

    fn before_pass(&self, _: i64) -> Result<(), Error> {
        Ok(())
    }

    fn print(&self, text: &str) {
        if self.has_room(&self.prints, MOST_PRINTS) {
            (self.listener)(json!({ "kind": "print", "text": shorten(text, MOST_CHARS) }).into());
        }
    }
}
