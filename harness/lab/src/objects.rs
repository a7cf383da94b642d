//! Packs and evidence, in the object store.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use async_nats::jetstream::Context;
use async_nats::jetstream::context::CreateStreamError;
use async_nats::jetstream::object_store::ObjectStore;
use async_nats::jetstream::stream::{self, DiscardPolicy};
use tenfoot_core::{Cancel, Error, Result};
use tokio::io::AsyncReadExt;

use crate::Lab;
use crate::archive::{self, Limits};
use crate::bus::DAY;

#[derive(Clone, Copy)]
pub struct Shelf {
    bucket: &'static str,
    pub limits: Limits,
    days: u32,
    /// The first that the server has room for is taken.
    gigabytes: [f64; 3],
    when_full: DiscardPolicy,
}

pub const PACKS: Shelf = Shelf {
    bucket: "tenfoot-packs",
    limits: Limits { what: "a pack", megabytes: 500, files: 100_000 },
    days: 30,
    gigabytes: [5.0, 1.0, 0.1],
    when_full: DiscardPolicy::New,
};
/// It is only on its way to a submitter and to the lab's pages, so the oldest makes room.
pub const EVIDENCE: Shelf = Shelf {
    bucket: "tenfoot-evidence",
    limits: Limits { what: "a test's evidence", megabytes: 2000, files: 100_000 },
    days: 7,
    gigabytes: [10.0, 2.0, 0.2],
    when_full: DiscardPolicy::Old,
};

/// These are the streams that `create_object_store` would make, which has no choice of what to discard.
pub async fn furnish(jetstream: &Context) -> Result<(), CreateStreamError> {
    for Shelf { bucket, days, gigabytes, when_full, .. } in [PACKS, EVIDENCE] {
        let make = |gigabytes: f64| {
            jetstream.get_or_create_stream(stream::Config {
                name: format!("OBJ_{bucket}"),
                subjects: vec![format!("$O.{bucket}.C.>"), format!("$O.{bucket}.M.>")],
                max_age: days * DAY,
                max_bytes: (gigabytes * 1e9) as i64,
                discard: when_full,
                allow_rollup: true,
                allow_direct: true,
                ..Default::default()
            })
        };
        if make(gigabytes[0]).await.is_err() && make(gigabytes[1]).await.is_err() {
            make(gigabytes[2]).await?;
        }
    }
    Ok(())
}

impl Lab {
    fn store(&self, shelf: Shelf) -> Result<ObjectStore> {
        self.wait(self.jetstream.get_object_store(shelf.bucket))
    }

    pub(crate) fn upload(&self, shelf: Shelf, name: &str, file: &File, cancel: &Cancel) -> Result<()> {
        self.persist(cancel, || {
            let mut copy = file.try_clone().map_err(Error::internal)?;
            copy.rewind().map_err(Error::internal)?;
            // Each chunk has a time limit of its own.
            self.wait_for(DAY, cancel, self.store(shelf)?.put(name, &mut tokio::fs::File::from_std(copy)))
                .map(drop)
        })
    }

    /// Gives a nameless file in `folder`, at its start.
    pub(crate) fn download(&self, shelf: Shelf, name: &str, folder: &Path, cancel: &Cancel) -> Result<File> {
        let failed = |cause| Error::file(folder, cause);
        self.persist(cancel, || {
            let mut object = self.wait(self.store(shelf)?.get(name))?;
            let (mut file, mut chunk) = (tempfile::tempfile_in(folder).map_err(failed)?, vec![0; 1 << 20]);
            shelf.limits.check_archive(object.info.size as u64)?;
            while let length @ 1.. = self.wait(object.read(&mut chunk))? {
                cancel.check()?;
                file.write_all(&chunk[..length]).map_err(failed)?;
                shelf.limits.check_archive(file.stream_position().map_err(failed)?)?;
            }
            file.rewind().map(|()| file).map_err(failed)
        })
    }

    pub(crate) fn unpack(&self, shelf: Shelf, name: &str, folder: &Path, cancel: &Cancel) -> Result<()> {
        archive::unpack(self.download(shelf, name, folder, cancel)?, folder, shelf.limits)
    }

    /// A purge is open to rigs too, where deleting an object is not.
    pub(crate) fn discard_pack(&self, job: &str) -> Result<()> {
        let (bucket, pack) = (PACKS.bucket, self.wait(self.store(PACKS)?.info(job))?);
        let stream = self.wait(self.jetstream.get_stream_no_info(format!("OBJ_{bucket}")))?;
        self.wait(stream.purge().filter(format!("$O.{bucket}.C.{}", pack.nuid)).into_future()).map(drop)
    }
}
