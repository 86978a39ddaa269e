//! Sorting and ranking.

use manychain_stan_syntax::{Base, Type};

use super::Body;
use crate::fault::Result;
use crate::index::Pick;
use crate::math::{Math, all_known};
use crate::value::{Scalar, Value};

const INDICES: Type = Type::new(Base::Int, 1);

pub(super) fn named(name: &str) -> Option<Body> {
    Some(match name {
        "sort_asc" => |math, a| Ok(Value::list(a[0].ty(), sort(math, &a[0], false)?.0)),
        "sort_desc" => |math, a| Ok(Value::list(a[0].ty(), sort(math, &a[0], true)?.0)),
        "sort_indices_asc" => |math, a| Ok(Value::list(INDICES, sort(math, &a[0], false)?.1)),
        "sort_indices_desc" => |math, a| Ok(Value::list(INDICES, sort(math, &a[0], true)?.1)),
        "rank" => |math, a| {
            let chosen = math.read(&a[0], &[Pick::One(a[1].single())])?.single();
            math.spend(a[0].elements().len())?;
            let below: Vec<_> = a[0].elements().iter().map(|&x| math.less(x, chosen)).collect();
            Ok(Value::Int(math.sum(&below)))
        },
        _ => return None,
    })
}

/// The elements in order, and where each came from. Ties keep their order.
fn sort(math: &mut Math, value: &Value, descending: bool) -> Result<(Vec<Scalar>, Vec<Scalar>)> {
    math.require_data(value, |x| !x.is_nan(), "a number")?;
    let mut keys = value.elements().to_vec();
    let count = keys.len();
    if let Some(numbers) = all_known(&keys) {
        math.spend(count * 4)?;
        let key = |at: usize| if descending { 0.0 - numbers[at] } else { numbers[at] + 0.0 };
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by(|&i, &j| key(i).total_cmp(&key(j)));
        return Ok(order.into_iter().map(|at| (keys[at], Scalar::from(at + 1))).unzip());
    }
    let mut places: Vec<_> = (1..=count).map(Scalar::from).collect();
    // Batcher's odd-even merge sort, whose comparisons do not depend on the values.
    for run in (0..).map(|power| 1 << power).take_while(|&run| run < count) {
        for gap in (0..).map(|power| run >> power).take_while(|&gap| gap > 0) {
            math.spend(count)?;
            let starts = (gap % run..count - gap).step_by(2 * gap);
            for i in starts.flat_map(|start| start..(start + gap).min(count - gap)) {
                let j = i + gap;
                if i / (2 * run) == j / (2 * run) {
                    let (low, high) = if descending { (j, i) } else { (i, j) };
                    let reversed = math.less(keys[high], keys[low]);
                    let tied = math.equal(keys[i], keys[j]);
                    let later_first = math.less(places[j], places[i]);
                    let misplaced = math.select(tied, later_first, reversed);
                    math.swap_if(reversed, &mut keys, i, j);
                    math.swap_if(misplaced, &mut places, i, j);
                }
            }
        }
    }
    Ok((keys, places))
}
