//! Points, loops, lists, text and jumps over repeats, on both engines.

use cellrule::{Engine, Options, Rules};

use crate::ca::Ca;

/// The reports of a file, which must be the same on both engines; or its error.
fn reports(text: &str) -> Result<String, String> {
    let run = |engine| {
        let reports = Rules::parse(text)?.world_with(None, &Options::default().engine(engine))?.run()?;
        Ok(reports.iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(" | "))
    };
    let [fast, plain] = [Engine::Planes, Engine::Reference]
        .map(|engine| run(engine).map_err(|error: cellrule::Error| error.to_string()));
    assert_eq!(fast, plain, "{text}");
    fast
}

#[track_caller]
fn gives(text: &str, expected: &str) {
    assert_eq!(
        reports(&format!("grid box(5, 4)\nlayer a, n: 0..9, f[cardinal]\n{text}")).as_deref(),
        Ok(expected),
        "{text}"
    );
}

#[track_caller]
fn fails(text: &str, message: &str) {
    let error = reports(&format!("grid box(5, 4)\nlayer a, n: 0..9\n{text}")).unwrap_err();
    assert!(error.contains(message), "{text}\n{error}");
}

#[test]
fn points_add_turn_and_name_cells() {
    gives(
        "var p = (1, 2)\np += 2 * E\np.y -= 1\nreport p = p\nreport l = left(p)\nreport s = sign(p - (9, 1))",
        "3,1 | 1,-3 | -1,0",
    );
    gives(
        "var p = (1, 1)\nn[p] = 7\nn[p + E] += n[p] - 2\nreport s = sum(n)\nreport w = (n@W)[2, 1]\nreport off = n[p + 9 * E]",
        "12 | 7 | 0",
    );
    gives(
        "var p = (1, 1)\nvar q = (2, 1)\nn[p] = 1\nn[p], n[q], p = n[q], n[p], q\nreport n = values(n where y == 1)",
        "0,0,1,0,0",
    );
    gives("var d = E\nf[right(d)][HERE] = true\nreport s = count(f[S])\nreport t = f[-d][HERE]", "1 | false");
    gives(
        "a = x + y == 3\nreport p = place(a)\nreport none = known(place(n > 0))\nreport on = a[pick(a)]",
        "3,0 | false | true",
    );
    gives(
        "a[2, 2] = true\nvar d = (2, 1)\nreport p = place(a@d)\nreport q = place(a@(x % 2 * d))",
        "0,1 | 2,2",
    );
    gives(
        "a[0, 0] = true\nvar d = S\nmove a by d\nreport p = place(a)\nreport n = count(any(a along -d))",
        "0,1 | 2",
    );
    assert_eq!(
        reports("grid torus(3, 3)\nlayer a\nvar p = (-1, 4)\na[p] = true\nreport p = place(a)").unwrap(),
        "2,1"
    );
}

#[test]
fn a_line_has_the_same_cells_as_a_mask_and_as_a_list() {
    let text = "grid plane\nlayer a, b\nvar wrong = 0\nfor i in -5..5, j in -5..5 { wrong += trial {\n var q = (i, j)\n\
                a = true where line(SE, q)\n for p in line(SE, q) { b[p] = true }\n\
                count(a != b) + count(a != line(SE, q)) + (count(a) != 1 + max(abs(i - 1), abs(j - 1))) } }\nreport wrong = wrong";
    assert_eq!(reports(text).unwrap(), "0");
}

#[test]
fn an_edge_may_lead_anywhere() {
    gives(
        "graph g { edge E where x < 4; edge (-4, 2) where x == 4; edge (n, 0) }\nn[0, 2] = 4\nreport d = distance(g, at(0, 0))[4, 2]",
        "6",
    );
}

#[test]
fn loops_run_as_long_as_the_run_says() {
    gives(
        "var k = 27\nvar steps = 0\nwhile k != 1 { k = if odd(k) then 3 * k + 1 else k / 2; steps += 1 }\nreport steps = steps",
        "111",
    );
    gives(
        "var t = 0\nfor i in 1..100_000 { t += i }\nreport t = t\nreport s = sum(i * i for i in 1..t % 7)",
        "5000050000 | 1",
    );
    gives("var t = 0\nfor i in 1..3, j in 1..3 { if i * j == 4 { break }; t += 1 }\nreport t = t", "4");
    gives("var t = 0\nfor i in 1..3 { for j in 1..t + 9 { if j > i { break }; t += 1 } }\nreport t = t", "6");
    gives("var k = 2\nvar t = 0\nfor i in 1..k { k += 1; t += 1 }\nreport t = t", "2");
    gives("settle { n += 1; if any(n == 3) { break } }\nreport n = max(n)", "3");
    gives("for i in 1..40 { if i == 40 { report last[i] = i } }", "40");
}

#[test]
fn lists_are_values() {
    gives(
        "var v = [3, 1]\nlet old = v\nv += [2]\nv[0] *= 2\nreport v = v\nreport old = old\nreport s = sorted(v)[1..2]",
        "6,1,2 | 3,1 | 2,6",
    );
    gives(
        "var v = []\nfor i in 1..3 { if i > 1 { report seen[i] = (i - 1, 0) in v }; v += [(i, 0)] }\nreport v = v",
        "true | true | 1,0 2,0 3,0",
    );
    gives(
        "var v = [1, 2]\nvar u = [9]\nv, u = u + v, v\nfor i in v { v += [i] }\nreport v = v\nreport u = u",
        "9,1,2,9,1,2 | 1,2",
    );
    gives(
        "var v = [5, 6, 7]\nv = v[1..2]\nv += [v[0], length(v)]\nreport v = v\nreport none = length(v[4..3])",
        "6,7,6,2 | 0",
    );
    gives(
        "var v = [E, N, W]\nreport v = sorted(v)\nreport k = sorted(v, [2, 3, 1])\nreport f = first(d.x for d in v where d.y == 0)",
        "0,-1 -1,0 1,0 | -1,0 1,0 0,-1 | 1",
    );
    gives(
        "var v = [4, 2]\nreport t = trial { v += [1]; v }\nreport v = v\nn = v[x % 2]\nreport n = sum(n)",
        "4,2,1 | 4,2 | 64",
    );
    gives("def squares = [i * i for i in 0..999]\nreport s = sum(squares[x + 100 * y])", "712120");
}

#[test]
fn strings_go_in_any_list_of_texts_and_texts_sort() {
    gives(
        "var l = []\nl += [\"pear\"]\nl += [\"\", if any(a) then \"fig\" else \"pea\"]\nl += [\"Z\" for _ in 1..length(l) - 1]\n\
         l[4] = \"é\"\nreport l = l\nreport s = sorted(l)[1..4]\nreport has = \"pea\" in l",
        "pear  pea Z é | Z pea pear é | true",
    );
    gives("report s = sorted([1, 2, 3], [[2, 1], [2], [1, 9]])", "3,2,1");
    gives("var l = []\nlet all = [[1], [2, 3]]\nl += all\nreport n = length(l[1])", "2");
    let words = "read w = lines \"{w: word}\"\ninput { \"b\", \"ab\", \"a\" }\nvar l = []\nfor v in w { l += [v] }\nreport s = sorted(l)";
    assert_eq!(reports(words).unwrap(), "a ab b");
    gives("var l = []\nl = sorted(l + [\"b\", \"a\"])\nreport l = l", "a b");
    gives("var l = []\nl = [(1, 2)] + l\nreport l = l", "1,2");
    fails("var l = []\nl += [text(1)]", "must all be strings");
}

#[test]
fn a_cell_is_reported_as_a_point() {
    gives(
        "a = x == y + 3\nfor p in cells(a) { report p = p }\nreport all = cells(a)\nreport f = first(cells(a))\nreport l = line(HERE, 2 * E)",
        "3,0 | 4,1 | 3,0 4,1 | 3,0 | 0,0 1,0 2,0",
    );
    fails("report p = first(cells(a))", "absent");
    fails("var p = first(cells(a))", "absent");
    for body in ["if p != q { }", "a[2 * q - p] = true", "var d = q - p"] {
        fails(
            &format!("for p in cells(a), q in cells(a) {{ {body} }}"),
            "loop over `values((x, y) where mask)`",
        );
    }
}

#[test]
fn a_long_let_is_a_table_that_a_save_keeps() {
    let text = "grid box(1, 1)\nvar k = 3\nvar t = 0\nlet l = [k * i for i in 0..39]\nlet ps = [(k, i) for i in 0..39]\n\
                rule r { while t < 200 * step { t += l[k] + ps[k].y; k = (k + 7) % 40 } }\nrun r 3 times\nreport t = t";
    assert_eq!(reports(text).unwrap(), "492");
    let rules = Rules::parse(text).unwrap();
    let mut world = rules.world_with(None, &Options::default()).unwrap();
    world.step(2).unwrap();
    let save = world.save().unwrap();
    assert!(save.contains("\"l\"") && save.contains("\"ps.y\""), "{save}");
    let mut opened = rules.world(&save).unwrap();
    assert_eq!(opened.run().unwrap(), world.run().unwrap());
    fails("var k = 0\nlet l = [k + i for i in 0..39]\nwhile true { k += 1 + l[k] - k }", "outside the list");
}

#[test]
fn a_gain_is_confirmed_over_a_second_period() {
    let run = |rule: &str| {
        format!(
            "var k = 0\nvar h = 0\nrule r {{ k = (k + 1) % 2; {rule} }}\nrun r 1_000_001 times skipping repeats of k gaining h\nreport h = h"
        )
    };
    gives(&run("h = 100 + step"), "1000100");
    gives(&run("h += if step < 2 then 50 else 1"), "1000099");
    gives(&run("h += step % 4"), "1500000");
    fails(&run("h += step"), "the periods that follow it differ");
}

#[test]
fn text_joins_values() {
    gives(
        "var w = \"{a}\"\nw += text(-3, true, NE)\nreport w = w\nreport same = w[0..2] == \"{a}\"\nreport n = length(w)",
        "{a}-3true1,-1 | true | 13",
    );
    let ca = Ca::new();
    ca.write("p.rules", "grid box(1, 1)\nvar k = 0\nrule r { k = (k + 1) % 2; print(\"k\", k, (step, 0)) }\nrun r 2 times\nreport t = text(k, \"!\")");
    let outcome = ca.run("run p.rules --json");
    assert!(outcome.stdout.contains("\"t\":\"0!\""), "{}", outcome.stdout);
    assert_eq!(outcome.stderr, "k 1 0,0\nk 0 1,0\n");
}

#[test]
fn a_files_own_names_hide_the_new_ones() {
    gives(
        "def print(v) { n = v }\ndef first(v) = v + 1\nlet while = 2\nlet read = 1\nlet break = 3\nprint(first(break))\nreport n = max(n) + trial { while - read }",
        "5",
    );
}

#[test]
fn counters_and_keys_jump_over_repeats() {
    let car = "grid torus\nlayer car\ninput { \"#....\" }\nvar laps = 0\nrule r { move car by E; laps += count(car and x == 0) }\n";
    assert_eq!(
        reports(&format!("{car}run r 1_000_000_000_003 times\nreport laps = laps\nreport p = place(car)"))
            .unwrap(),
        "200000000000 | 3,0"
    );
    let glider = "grid plane\nlayer a\ninput { \".#.\", \"..#\", \"###\" }\nrule r { a = count(a around moore) in if a then 2..3 else [3] }\n";
    assert_eq!(reports(&format!("{glider}run r until repeat of a\nreport s = step")).unwrap(), "4");
    assert_eq!(
        reports(&format!(
            "{glider}run r 4000 times skipping repeats of a\nreport p = place(a)\nreport s = step"
        ))
        .unwrap(),
        "1001,1000 | 4000"
    );
    assert!(
        reports(&format!("{glider}run r 10 ^ 12 times skipping repeats of a"))
            .unwrap_err()
            .contains("gaining")
    );
    for gaining in ["", "gaining c, c"] {
        let rule = "var c = 0\nvar k = 0\nrule r { k = (k + 1) % 3; c += k }";
        gives(&format!("{rule}\nrun r 1000 times skipping repeats of k {gaining}\nreport c = c"), "1000");
    }
    // A count that the rule reads is no counter, and one that is doubled gains more each time.
    gives("var k = 0\nrule r { k += 1; a[HERE] = k > 300 }\nrun r 400 times\nreport a = count(a)", "1");
    gives("var k = 1\nvar j = 0\nrule r { j += 1; k += j }\nrun r 400 times\nreport k = k", "80201");
    fails("var k = 0\nrule r { k += 1_000_000_000 }\nrun r 10 ^ 11 times", "does not fit in 64 bits");
}

#[test]
fn mistakes_name_their_cause() {
    fails("var p = (5, 0)\na[p] = true", "this writes a cell that is not on the grid");
    fails("n[1, 1] = 9\nn[1, 1] += 1", "`n` cannot hold 10");
    fails("var v = [1]\nreport v = v[length(v)]", "position 1 is outside the list");
    fails("var v = [1]\nv += 2", "`list += [item]`");
    fails("var v = [1]\nv += [N]", "expected a number, found a direction");
    fails("break", "no loop to leave");
    fails("while a { }", "`while` needs one value");
    fails("var p = N\nreport k = p.q", "has no `q`");
    fails("a = true\nvar d = 2 * E\nmove a by d", "must be a single step");
    fails("var d = HERE\nn = count(a along d)", "a ray cannot go along `HERE`");
    fails("var p = place(a)", "absent");
    fails("read v = \"{n: poimt}\"", "did you mean `point`?");
    fails("read v = \"{n\"", "has no `}`");
    fails("read v = lines \"{n}\"", "these rules need an input");
}

#[test]
fn an_endless_loop_or_list_meets_its_limit() {
    let ca = Ca::new();
    ca.write("loop.rules", "grid box(1, 1)\nwhile true { }");
    ca.write("list.rules", "grid box(1, 1)\nvar v = [1]\nwhile true { v += v }");
    for engine in ["planes", "reference"] {
        ca.run(&format!("run loop.rules --engine {engine} --max-passes 1000"))
            .fails(1, "more passes")
            .fails(1, "loop.rules:2:1");
        ca.run(&format!("run loop.rules --engine {engine} --timeout 0.1")).fails(1, "more time");
        ca.run(&format!("run list.rules --engine {engine} --max-memory 20M")).fails(1, "memory");
    }
}

#[test]
fn a_save_keeps_points_lists_text_and_the_input() {
    let text = "grid plane\nlayer a\nread ways = lines \"{d: point}\"\nvar me = HERE\nvar path = []\nvar log = \"\"\n\
                rule r { me += ways[step % length(ways)]; a[me] = true; path += [me]; log += text(step) }\n\
                report all = trial { run r 3 times; text(path, \"/\", log, \"/\", count(a)) }";
    let rules = Rules::parse(text).unwrap();
    let mut world = rules.world("1,0\n0,-2\n").unwrap();
    world.step(2).unwrap();
    let save = world.save().unwrap();
    assert_eq!(
        rules.world(&save).unwrap().run().unwrap()[0].1.to_string(),
        "1,0 1,-2 2,-2 2,-4 3,-4/01234/5"
    );
    assert!(save.contains("\"version\": 2"));
}

#[test]
fn explain_follows_a_walker() {
    let ca = Ca::new();
    ca.write(
        "w.rules",
        "grid box(3, 1)\nlayer n: 0..9\nvar me = HERE\nrule r { n[me] += 2; me += E }\nrun r 3 times",
    );
    let told = ca.run("explain w.rules --cell 1,0 --step 2").stdout;
    assert!(told.contains("`n` goes from 0 to 2") && told.contains("`me` is (1, 0)"), "{told}");
}

#[test]
fn explain_tells_what_lists_gain_and_follows_a_portal() {
    let lists = "grid box(3, 1)\nvar me = HERE\nvar path = [HERE]\nvar log = \"go\"\nvar n = [4, 5]\n\
                 rule r { me += E; path += [me]; log += text(me.x); n[1] += me.x; path = path[1..1]; n += [0] where me.x > 5 }";
    let portal = "grid box(9, 2)\nlayer n: 0..9\nn[1, 0] = 6\ngraph g { edge E where x != 2; edge (n, 1) where n > 0 }\n\
                  let far = distance(g, at(0, 0))";
    let ca = Ca::new().file("lists.rules", lists).file("portal.rules", portal);
    insta::assert_snapshot!(ca.run("explain lists.rules --cell 0,0 --step 2"));
    let told = ca.run("explain portal.rules --cell 8,1").stdout;
    assert!(told.contains("3 edges lead here: 0,0 → 1,0 → 7,1 → 8,1"), "{told}");
}

#[test]
fn diff_compares_walkers_that_read_sections() {
    let walker = |turn: &str| {
        format!(
            "layer a\nwords way {{ \">\" E, \"v\" S }}\nread grid\nread ways = \"{{d: way}}...\"\nvar me = HERE\nvar path = []\n\
             rule r {{ me += {turn}; a[me] = true; path += [me] }}\nrun r length(ways) times\n\
             report me = me\nreport path = path\nreport said = text(\"took \", length(path))"
        )
    };
    let ca = Ca::new().file("in.txt", "...\n...\n\n>v>\n").file("a.rules", walker("ways[step % 3]"));
    ca.write("b.rules", walker("ways[step / 2 % 3]"));
    insta::assert_snapshot!(ca.run("diff a.rules b.rules in.txt --max-steps 3"));
    assert!(ca.run("diff a.rules a.rules in.txt --max-steps 3").succeeds().contains("The reports agree."));
}

#[test]
fn several_grids_may_hold_numbers() {
    let text = "layer n: -5..99\nread boards = grids\nreport all = [trial on b { sum(n * 100 ^ (x + 2 * y)) } for b in boards]";
    for engine in [Engine::Planes, Engine::Reference] {
        let input = "12  3\n 0 45\n\n1 2\n3 4\n\n-5 99\n 7 10\n";
        let mut world =
            Rules::parse(text).unwrap().world_with(Some(input), &Options::default().engine(engine)).unwrap();
        assert_eq!(world.run().unwrap()[0].1.to_string(), "45000312,4030201,10079895");
    }
}

#[test]
fn holes_that_touch_repeat_together() {
    let ways = "grid box(1, 1)\nwords way { \"R\" E, \"U\" N }\n";
    let wires = "read wires = lines \"{d: way}{n},...\"\ninput { \"R7,U8\", \"U2\" }\n\
                 report ends = [(sum(leg.n * leg.d.x for leg in wire), length(wire)) for wire in wires]";
    assert_eq!(reports(&format!("{ways}{wires}")).unwrap(), "7,2 0,1");
    let path = "read path = \"{legs}{d: way}...{last}\"\ninput { \"10R5U4\" }\n\
                report legs = [leg.legs for leg in path.legs]\nreport last = path.last";
    assert_eq!(reports(&format!("{ways}{path}")).unwrap(), "10,5 | 4");
}
