//! Reading and writing PNG files.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use kernel_runtime::{float4, make_float4};
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};

use super::Result;

/// A gibibyte of `float4`.
const MAX_PIXELS: u64 = 1 << 26;

pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Red, green, blue and alpha from 0 to 1, row by row. The colours are multiplied by alpha,
    /// so that pixels can be averaged without a transparent one's colour showing.
    pub pixels: Vec<float4>,
    /// Whether the file has 16 bits a sample rather than 8.
    pub deep: bool,
}

impl Picture {
    /// An opaque picture with the red, green and blue of `colour(x, y)`.
    pub fn paint(width: usize, height: usize, colour: impl Fn(usize, usize) -> [f32; 3]) -> Self {
        let colours = (0..width * height).map(|i| colour(i % width, i / width));
        Self {
            width,
            height,
            pixels: colours.map(|[r, g, b]| make_float4(r, g, b, 1.0)).collect(),
            deep: false,
        }
    }

    /// Reads a PNG of any colour type and depth.
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        let file = File::open(path).map_err(|why| format!("can't open {name}: {why}"))?;
        Self::decode(file).map_err(|why| format!("can't read {name} as a PNG: {why}").into())
    }

    fn decode(file: File) -> Result<Self> {
        let mut decoder = Decoder::new(BufReader::new(file));
        let (width, height) = decoder.read_header_info()?.size();
        if u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(format!("{width} × {height} is more than {MAX_PIXELS} pixels").into());
        }
        // This leaves grey or colour, with alpha, at 8 or 16 bits.
        decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        reader.finish()?;

        let deep = frame.bit_depth == BitDepth::Sixteen;
        let channels = frame.color_type.samples();
        let sample = |i: usize| match deep {
            true => f32::from(u16::from_be_bytes([bytes[2 * i], bytes[2 * i + 1]])) / 65535.0,
            false => f32::from(bytes[i]) / 255.0,
        };
        let (width, height) = (frame.width as usize, frame.height as usize);
        let pixels = (0..width * height).map(|i| {
            let alpha = sample(i * channels + channels - 1);
            let [r, g, b] = [0, 1, 2].map(|c| sample(i * channels + c % (channels - 1)) * alpha);
            make_float4(r, g, b, alpha)
        });
        Ok(Self {
            width,
            height,
            pixels: pixels.collect(),
            deep,
        })
    }

    /// Writes an RGBA PNG.
    pub fn save(&self, path: &Path) -> Result {
        let written = fs::write(path, self.encode()?);
        Ok(written.map_err(|why| format!("can't write {}: {why}", path.display()))?)
    }

    fn encode(&self) -> Result<Vec<u8>> {
        let samples = self.pixels.iter().flat_map(|p| {
            let scale = if p.w > 0.0 { p.w.recip() } else { 0.0 };
            [p.x * scale, p.y * scale, p.z * scale, p.w]
        });
        let (depth, bytes): (_, Vec<u8>) = if self.deep {
            let words = samples.map(|sample| (sample * 65535.0).round() as u16);
            (
                BitDepth::Sixteen,
                words.flat_map(u16::to_be_bytes).collect(),
            )
        } else {
            let bytes = samples.map(|sample| (sample * 255.0).round() as u8);
            (BitDepth::Eight, bytes.collect())
        };
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.width.try_into()?, self.height.try_into()?);
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(depth);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&bytes)?;
        writer.finish()?;
        Ok(file)
    }
}
