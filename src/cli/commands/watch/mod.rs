//! `ca watch`: a viewer in the terminal.
//!
//! The main thread only draws. Keys come from one thread and worlds from another, over one channel, so neither a
//! slow step nor a terminal that has gone away can hold it up.

mod camera;
mod dots;
mod origin;
mod player;
mod screen;
#[cfg(test)]
mod tests;
mod viewer;

use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event};

use self::origin::Origin;
use self::viewer::{Message, Viewer};
use crate::base::Error;
use crate::cli::Exit;
use crate::cli::support::arguments::WorldFlags;
use crate::cli::support::terminal;

#[derive(clap::Args, Clone)]
#[command(after_help = "Examples:
  ca watch day23 input.txt
  ca watch mine.rules --play

Press ? in the viewer for its keys.")]
pub struct Arguments {
    /// A rule file, which is reloaded when it is saved, a shipped rule's name, or a rulestring
    rules: PathBuf,
    /// A grid, a pattern or a save; `-` is standard input
    input: Option<PathBuf>,
    /// The rule to step [default: the first]
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
    /// Start playing at once
    #[arg(long)]
    play: bool,
    #[command(flatten)]
    world: WorldFlags,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    if !terminal::is_screen(&io::stdout()) {
        let error = Error::usage("`ca watch` needs a terminal");
        return Err(error.with_hint("`ca run --steps N --trace` prints each step"));
    }
    let (sender, messages) = mpsc::channel();
    let mut viewer = Viewer::open(Origin::new(arguments)?, terminal::has_colour(&io::stdout()), sender)?;
    if arguments.play {
        viewer.toggle_play();
    }
    let signal = Arc::new(AtomicUsize::new(0));
    let shown = catch_signals(&signal).and_then(|()| {
        // From here on a panic restores the terminal too. The destructor would panic if the terminal had gone.
        let mut screen = ManuallyDrop::new(ratatui::try_init()?);
        let shown = show(&mut screen, &mut viewer, &messages, &signal);
        screen.show_cursor().and(shown)
    });
    let restored = ratatui::try_restore();
    drop(viewer);
    if let signal @ 1.. = signal.load(Ordering::Relaxed) {
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
    shown.and(restored).map_err(|cause| terminal::unwritable("to the terminal", cause))?;
    Ok(Exit::Success)
}

/// Notes a signal that would end the process, so that the terminal can be restored first.
fn catch_signals(caught: &Arc<AtomicUsize>) -> io::Result<()> {
    let signals = signal_hook::consts::TERM_SIGNALS.iter();
    #[cfg(unix)]
    let signals = signals.chain(&[signal_hook::consts::SIGHUP]);
    for &signal in signals {
        signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
    }
    Ok(())
}

fn show(
    screen: &mut DefaultTerminal,
    viewer: &mut Viewer,
    messages: &Receiver<Message>,
    signal: &AtomicUsize,
) -> io::Result<()> {
    let sender = viewer.messages.clone();
    std::thread::Builder::new().spawn(move || {
        while let Ok(event) = event::read() {
            let _ = match event {
                Event::Key(key) if !key.is_release() => sender.send(Message::Key(key)),
                _ => sender.send(Message::Redraw),
            };
        }
        sender.send(Message::Quit)
    })?;
    let mut is_stale = true;
    while !viewer.is_done && signal.load(Ordering::Relaxed) == 0 {
        // A terminal can close with no hang-up, and the reader of keys then spins rather than fail.
        if !terminal::is_screen(&io::stdout()) {
            return Err(io::Error::other("it has closed"));
        }
        if is_stale {
            screen.draw(|frame| screen::draw(viewer, frame.buffer_mut()))?;
        }
        let first = messages.recv_timeout(viewer.patience()).ok();
        is_stale = first.is_some();
        first.into_iter().chain(messages.try_iter()).for_each(|message| viewer.receive(message));
        is_stale |= viewer.tick();
    }
    Ok(())
}
