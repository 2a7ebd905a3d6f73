//! Where each value of an attribute lies, so that one stratum need not read the rows of the others.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use crate::{
    rules::{Column, Scalar},
    value::{Name, Value},
};

/// Numbers of units or of conditions, ascending.
pub type Listed = Arc<Vec<usize>>;

/// Where one joined row lies.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub position: usize,
    pub condition: usize,
    pub offset: usize,
    pub shape: Option<(usize, usize)>,
}

/// By the keys of some columns' values.
pub type Spots = HashMap<Vec<Name>, Vec<Spot>>;

/// The arms that were joined, and the columns that their rows were filed under.
type Joined = (Vec<usize>, Vec<Column>);
/// The units that were read, and what was found in them.
type Found = (Range<usize>, Option<Arc<Spots>>);

/// Each index is made when it is first asked for.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// By attribute, then by value.
    planned: Arc<Mutex<HashMap<Name, HashMap<Name, Listed>>>>,
    rows: Arc<Mutex<HashMap<Joined, Found>>>,
}

impl Lookup {
    /// The places among `values`, which are those of the attribute `name`, that may equal `value`.
    pub fn find<'v>(
        &self,
        name: &str,
        values: impl Iterator<Item = Option<&'v Value>>,
        value: &Value,
    ) -> Listed {
        let mut attributes = self.planned.lock().unwrap_or_else(PoisonError::into_inner);
        let index = attributes.entry(name.into()).or_insert_with(|| {
            let mut index = HashMap::<Name, Listed>::new();
            for (place, value) in values.enumerate() {
                let listed = index.entry(value.map_or(Scalar::Unknown, Scalar::from).key());
                Arc::make_mut(listed.or_default()).push(place);
            }
            index
        });
        index.get(&Scalar::from(value).key()).cloned().unwrap_or_default()
    }

    /// What `find` makes of these complete units. Only the latest look's is kept.
    pub fn spots(
        &self,
        joined: Joined,
        units: Range<usize>,
        find: impl FnOnce() -> Option<Spots>,
    ) -> Option<Arc<Spots>> {
        let mut known = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        if known.get(&joined).is_none_or(|(read, _)| *read != units) {
            known.insert(joined.clone(), (units, find().map(Arc::new)));
        }
        known[&joined].1.clone()
    }
}

/// Those of `range` that the shortest of the lists holds; all of it if there is no list.
pub fn narrowed(range: Range<usize>, lists: Vec<Listed>) -> impl Iterator<Item = usize> + Clone {
    let list = lists.into_iter().min_by_key(|list| list.len());
    let at = |end: usize| list.as_ref().map_or(end, |list| list.partition_point(|&own| own < end));
    (at(range.start)..at(range.end)).map(move |at| list.as_ref().map_or(at, |list| list[at]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_spelling_of_a_number_within_the_range() {
        let values = [Value::Number(1.0), "x".into(), "1.0".into(), Value::Bool(true), "1".into()];
        let find = |value: &Value| Lookup::default().find("a", values.iter().map(Some), value);
        assert_eq!(Vec::from_iter(narrowed(1..4, vec![find(&values[0])])), [2, 3]);
        assert_eq!(*find(&values[1]), [1]);
    }
}
