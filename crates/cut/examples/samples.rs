//! `samples BYTES FOLDER` writes a result of each kind, for the benchmarks of the binary.

#[expect(dead_code, reason = "the benchmarks have hints of their own")]
#[path = "../tests/overview/samples.rs"]
mod samples;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, bytes, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: samples BYTES FOLDER".into());
    };
    fs::create_dir_all(folder)?;
    for sample in samples::SAMPLES {
        let mut result = Vec::new();
        sample.write(bytes.parse()?, &mut result)?;
        fs::write(Path::new(folder).join(sample.name.replace(' ', "-")), result)?;
    }
    Ok(())
}
