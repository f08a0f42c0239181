//! The viewer's state, and how keys, news and the passing of time change it.

use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::camera::Camera;
use super::origin::{Origin, Stamps};
use super::player::{News, Player, Scene};
use crate::base::Error;

/// In steps a second.
const SPEEDS: [u64; 13] = [1, 2, 5, 10, 20, 30, 60, 150, 300, 1_500, 6_000, 30_000, 300_000];
const FIRST_SPEED: usize = 3;
const MOST_SCENES_A_SECOND: u64 = 30;
/// How often the files are looked at. A step that takes longer is said to be in progress.
const GLANCE: Duration = Duration::from_millis(150);
/// More than any terminal has columns to plot.
const MOST_SAMPLES: usize = 1024;

pub const KEYS: [(&str, &str); 10] = [
    ("space", "play or pause"),
    (". ,", "step forward, back"),
    ("] [", "faster, slower"),
    ("+ -", "zoom in, out"),
    ("arrows, h j k l", "move the cursor"),
    ("with shift", "pan"),
    ("f", "fit the world to the screen"),
    ("z Z w W", "next, previous slice"),
    ("r", "back to the start"),
    ("q", "quit"),
];

pub enum Message {
    Key(KeyEvent),
    /// From the player with this id.
    News(u64, News),
    Redraw,
    Quit,
}

pub struct Viewer {
    pub scene: Scene,
    pub camera: Camera,
    /// The step and the readings of recent scenes.
    pub samples: VecDeque<(u64, Vec<Option<f64>>)>,
    /// Why the files could not be loaded again, or else why the next step fails.
    pub load_error: Option<Error>,
    pub step_error: Option<Error>,
    pub has_colour: bool,
    pub is_playing: bool,
    pub shows_keys: bool,
    pub is_done: bool,
    /// The step that is to be shown, and when it was asked for.
    wanted: (u64, Instant),
    first_step: u64,
    speed: usize,
    origin: Origin,
    stamps: (Stamps, Instant),
    player: Player,
    /// Takes over once it has loaded the changed files.
    successor: Option<Player>,
    pub messages: Sender<Message>,
}

impl Viewer {
    pub fn open(origin: Origin, has_colour: bool, messages: Sender<Message>) -> Result<Self, Error> {
        let (stamps, mut world) = (origin.stamps(), origin.open(Default::default())?);
        let (scene, first_step) = (Scene::of(&world)?, world.steps());
        let resume = Box::new(|limits| {
            world.limit(limits);
            Ok(world)
        });
        Ok(Self {
            scene,
            camera: Camera::default(),
            samples: VecDeque::new(),
            load_error: None,
            step_error: None,
            has_colour,
            is_playing: false,
            shows_keys: false,
            is_done: false,
            wanted: (first_step, Instant::now()),
            first_step,
            speed: FIRST_SPEED,
            player: Player::start(0, resume, messages.clone())?,
            successor: None,
            origin,
            stamps: (stamps, Instant::now()),
            messages,
        })
    }

    pub fn steps_a_second(&self) -> u64 {
        SPEEDS[self.speed]
    }

    /// Whether a scene is awaited.
    pub fn is_behind(&self) -> bool {
        self.successor.is_some() || self.wanted.0 != self.scene.world.steps()
    }

    /// What the viewer is doing, in a word or three.
    pub fn activity(&self) -> String {
        match self.is_playing {
            _ if self.successor.is_some() => "reloading".into(),
            true => "playing".into(),
            false if self.is_behind() && self.wanted.1.elapsed() > GLANCE => {
                format!("going to {}", self.wanted.0)
            }
            false => "paused".into(),
        }
    }

    /// How long it may be until the next [`Self::tick`].
    pub fn patience(&self) -> Duration {
        if self.is_playing && !self.is_behind() { self.until_next_scene().min(GLANCE) } else { GLANCE }
    }

    fn until_next_scene(&self) -> Duration {
        let between = Duration::from_secs(1) / self.steps_a_second().min(MOST_SCENES_A_SECOND) as u32;
        between.saturating_sub(self.wanted.1.elapsed())
    }

    /// Plays on and reloads as need be, and says whether the screen may have changed.
    pub fn tick(&mut self) -> bool {
        let was_behind = self.is_behind();
        if self.is_playing && !was_behind && self.until_next_scene().is_zero() {
            self.seek(self.wanted.0.saturating_add(self.steps_a_second().div_ceil(MOST_SCENES_A_SECOND)));
        }
        if self.stamps.1.elapsed() >= GLANCE {
            let (before, _) = std::mem::replace(&mut self.stamps, (self.origin.stamps(), Instant::now()));
            if before != self.stamps.0 {
                self.reload();
                return true;
            }
        }
        was_behind
    }

    fn reload(&mut self) {
        let id = self.successor.as_ref().unwrap_or(&self.player).id + 1;
        let origin = self.origin.clone();
        match Player::start(id, Box::new(move |limits| origin.reopen(limits)), self.messages.clone()) {
            Ok(player) => self.successor = Some(player),
            Err(error) => self.load_error = Some(error),
        }
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Key(key) => self.press(key),
            Message::News(id, news) if id == self.player.id => self.hear(news),
            Message::News(id, news) => match (self.successor.take_if(|player| player.id == id), news) {
                (Some(_), News::Failed(error, _)) => self.load_error = Some(error),
                (Some(player), News::Scene(scene)) => {
                    (self.player, self.first_step, self.load_error) = (player, scene.world.steps(), None);
                    self.samples.clear();
                    self.hear(News::Scene(scene));
                    self.seek(self.wanted.0);
                }
                (None, _) => {}
            },
            Message::Redraw => {}
            Message::Quit => self.is_done = true,
        }
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Scene(scene) => {
                let step = scene.world.steps();
                self.samples.truncate(self.samples.partition_point(|&(earlier, _)| earlier < step));
                self.samples.push_back((step, scene.readings()));
                self.samples.drain(..self.samples.len().saturating_sub(MOST_SAMPLES));
                self.scene = *scene;
            }
            News::Failed(error, reached) => {
                self.seek(reached.min(self.wanted.0));
                (self.step_error, self.is_playing) = (Some(error), false);
            }
        }
    }

    fn seek(&mut self, step: u64) {
        (self.wanted, self.step_error) = ((step.max(self.first_step), Instant::now()), None);
        self.player.seek(self.wanted.0);
    }

    pub fn toggle_play(&mut self) {
        self.is_playing = !self.is_playing;
        self.seek(self.scene.world.steps());
    }

    fn pause_at(&mut self, step: u64) {
        self.is_playing = false;
        self.seek(step);
    }

    fn press(&mut self, key: KeyEvent) {
        let step = if self.is_playing { self.scene.world.steps() } else { self.wanted.0 };
        let had_keys = std::mem::take(&mut self.shows_keys);
        let is_held = |modifier| key.modifiers.contains(modifier);
        match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => self.is_done = true,
            // Both at once are AltGr, with which some keyboards type `[` and `]`.
            KeyCode::Char(_) if is_held(KeyModifiers::CONTROL) != is_held(KeyModifiers::ALT) => {}
            KeyCode::Char('q') => self.is_done = true,
            KeyCode::Esc => self.is_done = !had_keys,
            KeyCode::Char('?') => self.shows_keys = !had_keys,
            KeyCode::Char(' ') => self.toggle_play(),
            KeyCode::Char('.') => self.pause_at(step.saturating_add(1)),
            KeyCode::Char(',') => self.pause_at(step.saturating_sub(1)),
            KeyCode::Char('r') => self.pause_at(self.first_step),
            KeyCode::Char(']') => self.speed = (self.speed + 1).min(SPEEDS.len() - 1),
            KeyCode::Char('[') => self.speed = self.speed.saturating_sub(1),
            _ => self.camera.press(key, &self.scene.frame),
        }
    }
}
