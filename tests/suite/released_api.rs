//! A program that uses the whole of the released API. It may gain lines, and never needs one changed.

use std::collections::HashSet;
use std::fmt::Debug;
use std::time::Duration;

use cellrule::{Engine, Error, ErrorKind, Options, Rules, Value, World};

use crate::ca::{GLIDER, project};

const COUNTER: &str = "grid box(2, 1)
layer n: 0..99, kind: { low, high }
param by = 1
rule add { n += by; kind = high }
rule twice { n *= 2 }
run add
report total = sum(n)
report is_set = all(kind == high)";

#[test]
fn rules_come_from_text_a_file_a_name_or_a_rulestring() -> Result<(), Error> {
    let path = std::path::PathBuf::from(project("tests/released/rules/life.rules"));
    for rules in [Rules::load(&path)?, Rules::shipped("life")?, Rules::from_rulestring("B3/S23")?] {
        let mut world: World = rules.world(GLIDER)?;
        world.step(4)?;
        assert_eq!((world.to_string().as_str(), world.steps(), world.population()?), (GLIDER, 4, Some(5)));
        assert_eq!(world.warnings(), Vec::<String>::new());
    }
    Ok(())
}

#[test]
fn a_world_steps_runs_answers_and_saves() -> Result<(), Error> {
    let rules = Rules::parse(COUNTER)?.with_param("by", 3)?.with_param("by", "4")?;
    for engine in [Engine::default(), Engine::Planes, Engine::Reference] {
        let options = Options::default().engine(engine).seed(1).threads(1).max_memory(1 << 24);
        let options = options.max_steps(9).timeout(Duration::from_secs(3600));
        let mut world = rules.world_with(None, &options)?;
        world.step(1)?;
        world.step_rule("twice", 1)?;
        assert_eq!((world.get("n", 1, 0)?.as_int(), world.get("n", 1, 0)?.as_bool()), (Some(8), None));
        assert_eq!(world.get("kind", 0, 0)?, Value::Name("high".to_owned()));
        let save: String = world.clone().save()?;
        let reports: Vec<(String, Value)> = rules.read_world(save.as_bytes(), &options)?.run()?;
        assert_eq!(reports, [("total".into(), Value::Int(24)), ("is_set".into(), Value::Bool(true))]);
        assert_eq!(world.step(8).unwrap_err().kind(), ErrorKind::Limit);
    }
    Ok(())
}

#[test]
fn errors_have_their_kinds() {
    let counter = Rules::parse(COUNTER).unwrap();
    let errors = [
        (Rules::shipped("nothing").unwrap_err(), ErrorKind::Usage),
        (Rules::load(project("nothing.rules")).unwrap_err(), ErrorKind::Usage),
        (Rules::parse("layer").unwrap_err(), ErrorKind::Rules),
        (Rules::from_rulestring("B9/S").unwrap_err(), ErrorKind::Rules),
        (counter.world("?").unwrap_err(), ErrorKind::Input),
        (counter.world("00").unwrap().step(100).unwrap_err(), ErrorKind::Run),
    ];
    for (error, kind) in errors {
        assert_eq!(error.kind(), kind);
        assert!(Box::<dyn std::error::Error + Send + Sync>::from(error).to_string().starts_with("error: "));
    }
}

#[test]
fn the_types_keep_their_traits() {
    fn crosses_threads<T: Send + Sync + Clone + Debug + 'static>() {}
    fn is_plain<T: Copy + Eq>() {}
    crosses_threads::<(Rules, World, Options, Engine, Value, Error, ErrorKind)>();
    is_plain::<(Engine, ErrorKind)>();
    let values = [Value::Int(1), Value::Bool(true), Value::Name("a".into())];
    assert_eq!(values.each_ref().map(Value::to_string), ["1", "true", "a"]);
    assert_eq!(HashSet::from(values).len(), 3);
}
