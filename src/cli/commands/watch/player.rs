//! The thread that steps a world. It is told which step is wanted, and sends back scenes until it is there.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::viewer::Message;
use crate::api::World;
use crate::base::Error;
use crate::formats::picture::Palette;
use crate::run::Observer;
use crate::run::frame::Frame;
use crate::run::limits::Limits;
use crate::run::value::Value;
use crate::tools::timeline::Timeline;

/// On the way to a distant step, a scene is sent about this often.
const SCENE_EVERY: Duration = Duration::from_millis(40);

/// A world, with all that is slow to work out about it.
pub struct Scene {
    pub world: World,
    pub frame: Frame,
    pub palette: Palette,
    /// `None` if it is infinite.
    pub population: Option<u128>,
    pub measures: Vec<(String, Option<Value>)>,
}

impl Scene {
    pub fn of(world: &World) -> Result<Self, Error> {
        let (frame, population) = (world.frame()?, world.wide_population()?);
        Ok(Self {
            world: world.clone(),
            palette: Palette::of(&frame),
            frame,
            population,
            measures: world.measures()?,
        })
    }

    /// What is plotted: the measures, or else the population.
    pub fn readings(&self) -> Vec<Option<f64>> {
        let measures = self.measures.iter().map(|(_, value)| value.as_ref()?.as_f64());
        measures.chain(self.measures.is_empty().then(|| self.population.map(|count| count as f64))).collect()
    }
}

type Opener = Box<dyn FnOnce(Limits) -> Result<World, Error> + Send>;

pub enum News {
    Scene(Box<Scene>),
    /// The world could not be made, or cannot go past this step.
    Failed(Error, u64),
}

/// Dropping it ends its thread, at the next step or pass of a loop.
pub struct Player {
    /// Tells its news from that of the players before it.
    pub id: u64,
    wishes: Sender<u64>,
    dismissal: Arc<Dismissal>,
}

#[derive(Default)]
struct Dismissal(AtomicBool);

impl Player {
    /// Plays the world that `open` makes under the limits that it is given.
    pub fn start(id: u64, open: Opener, messages: Sender<Message>) -> Result<Self, Error> {
        let (dismissal, (wishes, wanted)) = (Arc::new(Dismissal::default()), mpsc::channel());
        let limits = Limits { observer: Some(dismissal.clone()), ..Limits::default() };
        let work = move || {
            let post = Post { id, messages };
            match open(limits) {
                Ok(world) => play(Timeline::new(world), &wanted, &post),
                Err(error) => post.send(News::Failed(error, 0)),
            }
        };
        // As much stack as the main thread has.
        let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(work);
        thread.map_err(|cause| Error::usage(format!("cannot start a thread: {cause}")))?;
        Ok(Self { id, wishes, dismissal })
    }

    pub fn seek(&self, step: u64) {
        let _ = self.wishes.send(step);
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.dismissal.0.store(true, Ordering::Relaxed);
    }
}

impl Observer for Dismissal {
    /// It would be drawn over the screen.
    fn print(&self, _: &str) {}

    fn before_step(&self, step: i64) -> Result<(), Error> {
        self.before_pass(step)
    }

    fn before_pass(&self, _: i64) -> Result<(), Error> {
        if self.0.load(Ordering::Relaxed) {
            Err(Error::usage("this world is no longer shown"))
        } else {
            Ok(())
        }
    }
}

struct Post {
    id: u64,
    messages: Sender<Message>,
}

impl Post {
    fn send(&self, news: News) {
        let _ = self.messages.send(Message::News(self.id, news));
    }
}

/// A panic has already restored the terminal, so the viewer must not go on drawing.
impl Drop for Post {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.messages.send(Message::Quit);
        }
    }
}

fn play(mut timeline: Timeline, wishes: &Receiver<u64>, post: &Post) {
    let start = timeline.now().steps();
    let (mut wanted, mut shown, mut stride, mut last_scene) = (start, None, 1, Instant::now());
    loop {
        let step = timeline.now().steps();
        let is_progress = shown < Some(step) && last_scene.elapsed() > SCENE_EVERY;
        if (step == wanted && shown != Some(step)) || is_progress {
            match Scene::of(timeline.now()) {
                Ok(scene) => {
                    let layers = scene.world.rules.program.layers().count() as u64;
                    timeline.weigh(scene.frame.bytes().saturating_mul(layers));
                    post.send(News::Scene(Box::new(scene)));
                }
                Err(error) => post.send(News::Failed(error, shown.unwrap_or(start))),
            }
            (shown, last_scene) = (Some(step), Instant::now());
        }
        if step == wanted {
            let Ok(wish) = wishes.recv() else { return };
            wanted = wish;
        }
        wanted = wishes.try_iter().last().unwrap_or(wanted).max(start);
        timeline.rewind(wanted);
        let steps = stride.min(wanted - timeline.now().steps());
        if steps > 0 {
            let began = Instant::now();
            if let Err((error, reached)) = timeline.advance(steps) {
                post.send(News::Failed(error, reached));
                wanted = reached;
            }
            let is_quick = began.elapsed() < SCENE_EVERY;
            stride = if is_quick { stride.max(steps.saturating_mul(2)) } else { steps.div_ceil(2) };
        }
    }
}
