use super::*;
use crate::grid::sheet::Sheet;

fn sheet(background: i64, cells: &[([i64; 2], i64)]) -> Sheet {
    let mut sheet = Sheet::new(background);
    cells.iter().for_each(|&([x, y], value)| sheet.set([x, y, 0, 0], value));
    sheet
}

fn tree(sheet: &Sheet) -> Tree {
    Tree::from_sheet(sheet, &Budget::default()).unwrap()
}

#[test]
fn a_tree_has_the_cells_of_its_sheet() {
    let far = MAX_POSITION;
    for cells in [
        &[][..],
        &[([0, 0], 1)],
        &[([63, 63], -7), ([64, 64], 5), ([-1, 1], 0), ([-65, -64], 2), ([5, 65], 1)],
        &[([far, -far], 1), ([-far, far], 6)],
    ] {
        let sheet = sheet(3, cells);
        let tree = tree(&sheet);
        assert_eq!(tree.to_sheet(&EVERYWHERE, &Budget::default()).unwrap(), sheet);
        assert_eq!((tree.count(), tree.bounds()), (cells.len() as u128, sheet.bounds()));
        assert!(cells.iter().all(|&([x, y], value)| tree.get([x, y, 0, 0]) == value));
        assert_eq!(tree.get([1 << 40, 9, 0, 0]), 3);
        let total = tree.total(|value, count| value * i64::from(count), |a, b| a + b);
        assert_eq!(total, cells.iter().map(|cell| cell.1).reduce(|a, b| a + b));
    }
}

#[test]
fn a_window_has_only_its_own_cells() {
    let tree = tree(&sheet(0, &[([9, 64], 1), ([10, 64], 2), ([10, 65], 3), ([10, 66], 4)]));
    let window = tree.to_sheet(&Rect::flat(10, 64, 5, 2), &Budget::default()).unwrap();
    assert_eq!(window, sheet(0, &[([10, 64], 2), ([10, 65], 3)]));
}

#[test]
fn trees_of_different_sizes_are_mapped_cell_by_cell() {
    let trees = [sheet(1, &[([2, 2], 4), ([3, 2], -2)]), sheet(2, &[([2, 2], 3), ([9_000, -70], 0)])];
    let product =
        Tree::map(&trees.each_ref().map(tree), &Budget::default(), |both| both[0] * both[1]).unwrap();
    let expected = sheet(2, &[([2, 2], 12), ([3, 2], -4), ([9_000, -70], 0)]);
    assert_eq!(product.to_sheet(&EVERYWHERE, &Budget::default()).unwrap(), expected);
}

#[test]
fn a_full_tree_is_counted_and_refuses_to_expand() {
    let budget = Budget::default();
    let mut builder = TreeBuilder::new(&budget);
    let tile = builder.tile(&[[u64::MAX; 64]]).unwrap();
    let root = (TILE_LEVEL + 1..=60).fold(tile, |part, level| builder.branch(level, [part; 4]).unwrap());
    let tree = builder.finish(root, 60, 0).unwrap();
    assert_eq!(tree.count(), 1 << 120);
    assert!(tree.to_sheet(&EVERYWHERE, &budget).is_err());
    assert_eq!(tree.to_sheet(&Rect::flat(1 << 50, -9, 100, 100), &budget).unwrap().count(), 10_000);
}

#[test]
fn halving_keeps_a_value_from_each_square_that_has_one() {
    let cells = [([0, 1], 1), ([1, 1], 2), ([7, 4], 2), ([-1, 0], 3), ([-700, 129], 4), ([65, -63], 5)];
    for times in [1, 2, 7] {
        let halved = tree(&sheet(0, &cells)).halved(times, &Budget::default()).unwrap();
        let place = |[x, y]: [i64; 2]| halved_rect(&Rect::flat(x, y, 1, 1), times).low;
        let places: std::collections::BTreeSet<_> = cells.iter().map(|cell| place(cell.0)).collect();
        assert_eq!(halved.count(), places.len() as u128);
        for at in places {
            assert!(
                cells.iter().any(|&(cell, value)| place(cell) == at && halved.get(at) == value),
                "{at:?}"
            );
        }
    }
}
