//! Photographs, as phones and scanners save them.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use tiff::decoder::{Decoder as TiffDecoder, DecodingResult};
use tiff::tags::Tag;

use super::ffmpeg::{self, Running, Version};
use super::kinds::first_bytes;
use crate::{Error, Result, Settings};

/// A phone's 108-megapixel mode fits.
const MAX_PIXELS: u64 = 120_000_000;
/// A larger photograph is shrunk to this many pixels on its longer side.
const LONGEST_SIDE: u32 = 4096;

/// Why a photograph could not be read.
type Fault = Box<dyn std::error::Error>;

/// The picture, turned as the file says. Its size is checked before it is decoded.
pub fn read_photo(path: &Path) -> Result<RgbImage> {
    File::open(path).map_err(Error::unreadable(path))?;
    let start = first_bytes(path);
    let photo = match brands(&start) {
        Some(brands) if brands.contains(b"avif") || brands.contains(b"avis") => avif(path),
        Some(_) => heic(path),
        None if is_ycbcr_tiff(path) => ycbcr_tiff(path),
        None => common(path),
    };
    let photo = photo.map_err(|why| Error::NotPhoto { path: path.into(), why: why.to_string() })?;
    Ok(photo.into_rgb8())
}

/// The kinds of ISO media file that this one claims to be.
fn brands(start: &[u8]) -> Option<&[[u8; 4]]> {
    let [size, name, ..] = start.as_chunks().0 else { return None };
    (name == b"ftyp").then_some(start.get(8..u32::from_be_bytes(*size) as usize)?.as_chunks().0)
}

fn check_size((width, height): (u32, u32)) -> std::result::Result<(), Fault> {
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(format!(
            "it is {width}x{height}, and the limit is {} megapixels",
            MAX_PIXELS / 1_000_000
        )
        .into());
    }
    Ok(())
}

/// Shrinking comes first, so that no second copy is of full size.
fn shrunk_and_turned(mut photo: DynamicImage, orientation: Orientation) -> DynamicImage {
    if photo.width().max(photo.height()) > LONGEST_SIDE {
        photo = photo.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
    }
    photo.apply_orientation(orientation);
    photo
}

fn from_rgb((width, height): (u32, u32), pixels: Vec<u8>) -> std::result::Result<DynamicImage, Fault> {
    Ok(RgbImage::from_raw(width, height, pixels).ok_or("it has too few pixels")?.into())
}

fn common(path: &Path) -> std::result::Result<DynamicImage, Fault> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    check_size(decoder.dimensions())?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    Ok(shrunk_and_turned(DynamicImage::from_decoder(decoder)?, orientation))
}

/// FFmpeg will not do: a phone's HEIC is a grid of tiles, which most of its releases cannot join.
fn heic(path: &Path) -> std::result::Result<DynamicImage, Fault> {
    if path.metadata()?.len() > MAX_PIXELS * 3 {
        return Err("it is larger than any photograph".into());
    }
    let bytes = std::fs::read(path)?;
    let about = heic_rs::probe(&bytes)?;
    check_size((about.coded_width, about.coded_height))?;
    let options = heic_rs::DecodeOptions {
        layout: heic_rs::PixelLayout::Rgb8,
        max_pixels: Some(MAX_PIXELS),
        ..Default::default()
    };
    // The decoder is safe Rust, so a panic is the worst that a damaged file can cause.
    let decoded = std::panic::catch_unwind(|| heic_rs::decode(&bytes, &options));
    let photo = decoded.map_err(|_| "it is damaged")??;
    Ok(shrunk_and_turned(from_rgb((photo.width, photo.height), photo.data)?, Orientation::NoTransforms))
}

fn avif(path: &Path) -> std::result::Result<DynamicImage, Fault> {
    if ffmpeg::version() < Version(5, 1) {
        return Err("AVIF needs FFmpeg 5.1 or later: install that, or save the photo as a JPEG".into());
    }
    through_ffmpeg(path, "mov", "auto")
}

fn open_tiff(path: &Path) -> std::result::Result<TiffDecoder<BufReader<File>>, Fault> {
    Ok(TiffDecoder::new(BufReader::new(File::open(path)?))?)
}

fn is_ycbcr_tiff(path: &Path) -> bool {
    open_tiff(path).is_ok_and(|mut tiff| matches!(tiff.colortype(), Ok(tiff::ColorType::YCbCr(_))))
}

/// The TIFF library reads JPEG strips and FFmpeg reads subsampled ones, and neither reads the other.
fn ycbcr_tiff(path: &Path) -> std::result::Result<DynamicImage, Fault> {
    let mut tiff = open_tiff(path)?;
    let size = tiff.dimensions()?;
    check_size(size)?;
    let orientation = tiff.find_tag_unsigned(Tag::Orientation)?.and_then(Orientation::from_exif);
    let photo = match tiff.read_image() {
        Ok(DecodingResult::U8(mut pixels)) => {
            for pixel in pixels.as_chunks_mut().0 {
                let [luma, cb, cr] = pixel.map(f32::from);
                let (cb, cr) = (cb - 128.0, cr - 128.0);
                *pixel =
                    [1.402 * cr, -0.344 * cb - 0.714 * cr, 1.772 * cb].map(|more| (luma + more + 0.5) as u8);
            }
            from_rgb(size, pixels)?
        }
        _ => through_ffmpeg(path, "tiff_pipe", "pc")?,
    };
    Ok(shrunk_and_turned(photo, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn through_ffmpeg(path: &Path, container: &str, range: &str) -> std::result::Result<DynamicImage, Fault> {
    let scale = format!(
        "scale='min(iw,{LONGEST_SIDE})':'min(ih,{LONGEST_SIDE})':force_original_aspect_ratio=decrease:in_range={range}"
    );
    let mut command = ffmpeg::command();
    command.args(["-max_pixels", &MAX_PIXELS.to_string(), "-f", container]);
    // A TIFF's turn is read above, and only new releases would apply it.
    command.args((container == "tiff_pipe").then_some("-noautorotate")).arg("-i").arg(ffmpeg::url(path));
    command.args(["-vf", &scale]).args("-frames:v 1 -pix_fmt rgb24 -c:v ppm -f image2pipe -".split(' '));
    let ppm = Running::start(&mut command, path, Settings::default().stall_seconds)?.collect()??;
    Ok(image::load_from_memory_with_format(&ppm, ImageFormat::Pnm)?)
}
