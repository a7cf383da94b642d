//! Sorts a sight's elements into menus, rows and grids.

use crate::description::{Dialog, Focused, Group, Item};
use crate::keyboard::Role;
use crate::{Direction, Element, Focus, GroupKind, Screen, ScreenKind, Sight};

type Rows = Vec<Vec<usize>>;

impl Sight {
    pub fn describe(&self, focus: Option<Focus>, has_signal: bool) -> Screen {
        let mut grouping =
            Grouping { sight: self, free: vec![true; self.elements.len()], groups: Vec::new() };
        self.title.into_iter().for_each(|title| grouping.free[title] = false);
        grouping.keyboard();
        grouping.lines();
        let values: Vec<_> = (0..self.elements.len()).map(|index| grouping.take_value(index)).collect();
        grouping.rest(focus);
        let item = |index: usize| {
            let element = &self.elements[index];
            let beside = element
                .details
                .iter()
                .filter(|detail| !element.is_tall() && detail.confidence >= 50.0)
                .map(|detail| detail.words.replace('\n', " "));
            let value = beside
                .chain(values[index].map(|value| self.elements[value].text()))
                .collect::<Vec<_>>()
                .join(" ");
            Item {
                text: element.text(),
                value: Some(value).filter(|value| !value.is_empty()),
                region: self.to_frame(element.region),
            }
        };
        let group = |(kind, rows): (GroupKind, Rows)| Group {
            kind,
            rows: rows.into_iter().map(|row| row.into_iter().map(item).collect()).collect(),
        };
        let has_words = self.elements.iter().any(|element| {
            element.label.as_ref().is_some_and(|label| label.letters() > 2 && label.confidence >= 70.0)
        });
        let has_lines = grouping
            .groups
            .iter()
            .any(|(kind, rows)| *kind != GroupKind::Text && rows.iter().flatten().count() >= 3);
        let kind = match () {
            _ if !has_signal => ScreenKind::NoSignal,
            _ if self.is_black() => ScreenKind::Black,
            _ if has_words || has_lines || focus.is_some_and(|focus| focus.confirmed) => {
                ScreenKind::Interface
            }
            _ => ScreenKind::Picture,
        };
        if kind != ScreenKind::Interface {
            return Screen { kind, title: None, dialog: None, focus: None, groups: Vec::new() };
        }
        let title = self.title.map(|title| self.elements[title].text());
        Screen {
            kind,
            dialog: self.dialog.map(|region| Dialog { title: title.clone(), region: self.to_frame(region) }),
            focus: focus.map(|focus| Focused { item: item(focus.index), confirmed: focus.confirmed }),
            groups: grouping.groups.into_iter().map(group).collect(),
            title,
        }
    }
}

struct Grouping<'a> {
    sight: &'a Sight,
    /// Which elements are in no group yet.
    free: Vec<bool>,
    groups: Vec<(GroupKind, Rows)>,
}

impl Grouping<'_> {
    fn add(&mut self, kind: GroupKind, rows: Rows) {
        rows.iter().flatten().for_each(|&index| self.free[index] = false);
        self.groups.push((kind, rows));
    }

    fn keyboard(&mut self) {
        let centre = |index: &usize| self.sight.elements[*index].anchor().centre();
        let mut keys: Vec<_> = self.sight.keys().into_iter().map(|(_, index): (Role, usize)| index).collect();
        keys.sort_by_key(|key| centre(key).1);
        let mut rows: Rows =
            keys.chunk_by(|a, b| centre(b).1 - centre(a).1 < 14).map(<[usize]>::to_vec).collect();
        rows.iter_mut().for_each(|row| row.sort_by_key(|key| centre(key).0));
        if !rows.is_empty() {
            self.add(GroupKind::Keyboard, rows);
        }
    }

    fn lines(&mut self) {
        let Sight { elements, layout, .. } = self.sight;
        for index in 0..elements.len() {
            let line = |direction| {
                layout
                    .line(index, direction)
                    .into_iter()
                    .filter(|&other| self.free[other])
                    .collect::<Vec<_>>()
            };
            let (row, column) = (line(Direction::Right), line(Direction::Down));
            let all_boxed = row.iter().all(|&other| elements[other].shape.is_some());
            if !self.free[index] {
                continue;
            } else if row.len() >= 2 && (all_boxed || row.len() > column.len()) {
                self.add_row(row);
            } else if column.len() >= 2 {
                self.add(GroupKind::Menu, column.into_iter().map(|index| vec![index]).collect());
            }
        }
    }

    /// A row that lines up with the one just above it makes a grid with it.
    fn add_row(&mut self, row: Vec<usize>) {
        let (sight, top) = (self.sight, self.sight.elements[row[0]].region.y);
        let is_above = |(kind, rows): &&mut (GroupKind, Rows)| {
            let last = &rows[rows.len() - 1];
            let aligned = row.iter().filter(|&&index| {
                sight.layout.next(index, Direction::Up).is_some_and(|above| last.contains(&above))
            });
            let between = sight.elements[last[0]].region.bottom()..top;
            let has_heading = sight.elements.iter().any(|element| {
                element.shape.is_none()
                    && between.contains(&element.region.y)
                    && element.region.x < sight.elements[row[0]].region.right()
            });
            matches!(kind, GroupKind::Row | GroupKind::Grid)
                && 2 * aligned.count() > row.len()
                && !has_heading
        };
        match self.groups.iter_mut().find(is_above) {
            Some((kind, rows)) => {
                row.iter().for_each(|&index| self.free[index] = false);
                rows.push(row);
                *kind = GroupKind::Grid;
            }
            None => self.add(GroupKind::Row, vec![row]),
        }
    }

    /// The loose text to the right of a menu's label, which is taken out of any menu that the values make.
    fn take_value(&mut self, index: usize) -> Option<usize> {
        let elements = &self.sight.elements;
        let menu_of = |index| {
            self.groups
                .iter()
                .position(|(kind, rows)| *kind == GroupKind::Menu && rows.iter().any(|row| row[0] == index))
        };
        let label = elements[index]
            .label
            .as_ref()
            .filter(|_| menu_of(index).is_some() && elements[index].shape.is_none())?;
        let is_beside = |other: &Element| {
            let text = other.label.as_ref().filter(|text| {
                other.shape.is_none() && text.is_like(label, 1.15) && !text.words.contains('\n')
            });
            text.is_some_and(|text| {
                text.region.x > label.region.right()
                    && (text.region.centre().1 - label.region.centre().1).abs() <= 5
            })
        };
        let value = (0..elements.len())
            .filter(|&other| is_beside(&elements[other]))
            .min_by_key(|&other| elements[other].region.x)?;
        let flush_right =
            |other: usize| (elements[other].region.right() - elements[value].region.right()).abs() <= 3;
        match menu_of(value) {
            None if self.free[value] => self.free[value] = false,
            Some(menu) if self.groups[menu].1.iter().all(|row| flush_right(row[0])) => {
                self.groups[menu].1.retain(|row| row[0] != value)
            }
            _ => return None,
        }
        Some(value)
    }

    fn rest(&mut self, focus: Option<Focus>) {
        let elements = &self.sight.elements;
        for (index, element) in elements.iter().enumerate() {
            let is_legible = element.label.as_ref().is_some_and(|label| label.confidence >= 45.0)
                && !self.sight.is_faint(index);
            if self.free[index] && (is_legible || focus.is_some_and(|focus| focus.index == index)) {
                self.add(GroupKind::Text, vec![vec![index]]);
            }
        }
        self.groups.retain(|(_, rows)| !rows.is_empty());
        self.groups.sort_by_key(|(_, rows)| rows.iter().flatten().min().copied());
    }
}
