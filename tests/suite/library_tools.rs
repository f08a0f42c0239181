//! What the commands do, through the library.

use cellrule::tools::{self, Question};
use cellrule::{Error, Options, Remedy, Rules};

use crate::ca::{Ca, GLIDER};

#[test]
fn pictures_and_accounts_are_those_of_the_command() -> Result<(), Error> {
    let (ca, life) = (Ca::new().stdin(GLIDER), Rules::shipped("life")?);
    let mut world = life.world(GLIDER)?;
    ca.run("run life - --steps 7 --every 3 --scale 2 -o a.gif").prints("");
    ca.run("run life - --steps 7 -o a.png").prints("");
    assert_eq!(world.gif(7, 3, Some(2))?, std::fs::read(ca.path("a.gif")).unwrap());
    assert_eq!(world.png(None)?, std::fs::read(ca.path("a.png")).unwrap());
    let question = Question { step: Some(2), cell: [1, 2, 0, 0], rule: None };
    let account = tools::explain(&life, Some(GLIDER), question, &Options::default())?;
    ca.run("explain life - --step 2 --cell 1,2").prints(&account);
    Ok(())
}

#[test]
fn examples_are_run_and_updated() -> Result<(), Error> {
    let (text, options) =
        ("grid box(2, 1)\nlayer a\nreport n = width\nexample { report n = 3 }\n", Options::default());
    let error = tools::test_examples(&Rules::parse(text)?, &options).unwrap_err();
    assert!(error.to_string().contains("expected 3, found 2"), "{error}");
    let updated = tools::update_examples(&Rules::parse(text)?, &options)?;
    assert_eq!(updated, text.replace("n = 3", "n = 2"));
    assert_eq!(tools::test_examples(&Rules::parse(&updated)?, &options)?, 1);
    Ok(())
}

#[test]
fn an_error_has_a_remedy_and_names_no_flag() -> Result<(), Error> {
    let life = Rules::shipped("life")?;
    let errors = [
        (life.world(GLIDER)?.gif(20_001, 1, None).unwrap_err(), Remedy::FilmEvery(3)),
        (life.world(GLIDER)?.png(Some(50_000)).unwrap_err(), Remedy::PaintLess),
        (life.world("grid plane\nlayer a").unwrap_err(), Remedy::RulesFirst),
    ];
    for (error, remedy) in errors {
        assert_eq!(error.remedy(), Some(&remedy));
        assert!(!["`--", "`ca "].iter().any(|mark| error.to_string().contains(mark)), "{error}");
    }
    Ok(())
}
