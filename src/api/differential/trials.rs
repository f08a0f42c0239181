//! Many trials that each change a cell and search again, which takes over from an earlier search.

use super::compare;
use crate::Rules;

#[test]
fn searches_of_like_graphs_agree() {
    let wall = |x: usize, y: usize| (x * x * 7 + y * 13 + x * y * 5 + y * y / 3) % 11 < 2;
    let input: String =
        (0..9).flat_map(|y| (0..67).map(move |x| if wall(x, y) { '#' } else { '.' }).chain(['\n'])).collect();
    let (turning, spreading) = (
        "graph g[d in cardinal] { edge d where not a@d; edge HERE to right(d) where a@d }",
        "graph g[d in [N]] { for e in [E, S, NW] { edge e where not a@e } }",
    );
    for (grid, graph) in
        [("box", turning), ("torus", turning), ("box", spreading), ("box wrapping y", spreading)]
    {
        let text = format!(
            "grid {grid}\nlayer a\n{graph}\ndef walk = reach(g[N], at(62, 6))\ndef weight = sum(x + 67 * y where walk)\n\
             report whole = weight\n\
             report shut = sum(trial {{ a[p] = not a[p]; weight * (p.x + 1) }} for p in cells(x > 58 and y > 3))\n\
             a = a@W\n\
             report moved = sum(trial {{ a = a or p; weight }} for p in cells(x == 62))"
        );
        assert_eq!(compare(&Rules::parse(&text).unwrap(), &input, 0), Ok(0), "{text}");
    }
}
