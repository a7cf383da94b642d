//! Changes what a pipeline's `videotestsrc` shows, for stb-tester's `test` remote.

use std::sync::Arc;

use gst::glib::{EnumClass, WeakRef};
use gst::prelude::*;
use tenfoot_core::{Error, Key, Result};

#[derive(Clone, Default)]
pub struct TestPattern(Arc<WeakRef<gst::Element>>);

impl TestPattern {
    pub(crate) fn attach(&self, pipeline: &gst::Pipeline) {
        let source =
            pipeline.iterate_all_by_element_factory_name("videotestsrc").into_iter().flatten().last();
        self.0.set(source.as_ref());
    }

    /// The key is a pattern's name or its number.
    pub fn show(&self, key: &Key) -> Result<()> {
        let missing = || Error::config("the test remote needs a videotestsrc as its video");
        let source = self.0.upgrade().ok_or_else(missing)?;
        let patterns = EnumClass::with_type(source.property_value("pattern").type_()).ok_or_else(missing)?;
        let patterns = patterns.values();
        let pattern =
            patterns.iter().find(|pattern| key.is(pattern.nick()) || key.is(&pattern.value().to_string()));
        let pattern = pattern.ok_or_else(|| key.unknown(patterns.iter().map(|pattern| pattern.nick())))?;
        source.set_property_from_str("pattern", pattern.nick());
        Ok(())
    }
}
