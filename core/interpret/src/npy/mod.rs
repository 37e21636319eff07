//! numpy's `.npy` and `.npz` files.

use std::io::Write;

use base::sorting::Sorting;
use base::{Cause, Diagnostic, Name, Result, Span};
use ir::data::{Array, Arrays, Placement};
use ir::kernel::{Dtype, Field, Scalar, Struct};
use pest::Parser;
use pest::iterators::Pair;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The most bytes that an `.npz` file may hold once it is decompressed.
const MAX_UNPACKED: u64 = if cfg!(target_pointer_width = "32") { 1 << 29 } else { 3 << 30 };
/// The most records, nested ones included, in one element type.
const MAX_RECORDS: usize = 32;

#[derive(pest_derive::Parser)]
#[grammar = "npy/header.pest"]
struct Header;

/// The arrays of an `.npz` file, or the one array of an `.npy` file under the file's stem.
pub fn read(file_name: &str, bytes: &[u8]) -> Result<Arrays> {
    let arrays = if bytes.starts_with(MAGIC) {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        read_npy(bytes).map(|array| Arrays::from([(stem.to_owned(), array)]))
    } else {
        read_npz(bytes)
    };
    arrays.map_err(|error| error.with(|it| it.message = format!("cannot read `{file_name}`: {}", it.message)))
}

/// An `.npz` file, as `np.savez` writes it.
pub fn write(arrays: &Arrays) -> Result<Vec<u8>> {
    let archive = || -> Result<_, rawzip::Error> {
        let mut archive = ZipArchiveWriter::new(Vec::new());
        for (name, array) in arrays {
            let name = format!("{name}.npy");
            let (mut entry, config) = archive.new_file(&name).start()?;
            let mut writer = config.wrap(&mut entry);
            writer.write_all(&header(array))?;
            writer.write_all(&array.bytes)?;
            let (_, descriptor) = writer.finish()?;
            entry.finish(descriptor)?;
        }
        archive.finish()
    };
    archive().map_err(Diagnostic::internal)
}

fn bad(problem: impl ToString) -> Diagnostic {
    Diagnostic::error(Span::NONE, problem.to_string())
        .hint("save numeric or record arrays under their arguments' names: `np.savez(\"in.npz\", a=a, b=b)`")
}

fn read_npz(bytes: &[u8]) -> Result<Arrays> {
    let archive = ZipArchive::from_slice(bytes).map_err(|_| bad("it is not a whole .npz or .npy file"))?;
    let (mut arrays, mut room) = (Arrays::new(), MAX_UNPACKED);
    for record in archive.entries() {
        let record = record.map_err(bad)?;
        let size = record.uncompressed_size_hint();
        room = room.checked_sub(size).ok_or_else(|| {
            let message = format!("it unpacks to more than {} MiB", MAX_UNPACKED >> 20);
            Diagnostic::error(Span::NONE, message).because(Cause::Limit)
        })?;
        let stored = archive.get_entry(record.wayfinder()).map_err(bad)?.data();
        let inflated = (record.compression_method() != CompressionMethod::Store)
            .then(|| miniz_oxide::inflate::decompress_to_vec_with_limit(stored, size as usize));
        let inflated = inflated.transpose().map_err(bad)?;
        let contents = inflated.as_deref().unwrap_or(stored);
        if rawzip::crc32(contents) != record.crc32() {
            return Err(bad("it is damaged"));
        }
        let name = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
        let name = name.strip_suffix(".npy").unwrap_or(&name);
        let array = read_npy(contents).map_err(|error| bad(format!("`{name}`: {}", error.message)))?;
        arrays.insert(name.to_owned(), array);
    }
    Ok(arrays)
}

fn read_npy(bytes: &[u8]) -> Result<Array> {
    let (header, data) = split_header(bytes).ok_or_else(|| bad("it is not a whole .npy file"))?;
    let parsed =
        (header.matches('[').count() <= MAX_RECORDS).then(|| Header::parse(Rule::header, &header).ok());
    let entries: Vec<_> = parsed.flatten().into_iter().flatten().collect();
    // As in any Python dict, the last entry for a key holds.
    let value = |rule| entries.iter().rfind(|entry| entry.as_rule() == rule)?.clone().into_inner().next();
    let [Some(descr), Some(order), Some(shape)] = [Rule::descr, Rule::order, Rule::shape].map(value) else {
        return Err(bad("its header describes no array that a kernel can take"));
    };
    let dtype = dtype_of(descr)?;
    let shape: Option<Vec<usize>> = shape.into_inner().map(|length| length.as_str().parse().ok()).collect();
    let width = dtype.bytes();
    let size = |shape: &[usize]| shape.iter().try_fold(width, |size, &length| size.checked_mul(length));
    let shape = shape.filter(|shape| size(shape) == Some(data.len()));
    let shape = shape.ok_or_else(|| bad("its data is not as long as its shape says"))?;
    if order.as_str() == "False" || data.is_empty() {
        return Ok(Array { dtype, shape, bytes: data.to_vec() });
    }
    let strides = shape.iter().scan(1, |size, &length| Some(std::mem::replace(size, *size * length as i64)));
    let placement = Placement { size: data.len() / width, strides: strides.collect(), shape, offset: 0 };
    let bytes =
        placement.positions().flat_map(|position| &data[position * width..][..width]).copied().collect();
    Ok(Array { dtype, shape: placement.shape, bytes })
}

fn split_header(bytes: &[u8]) -> Option<(String, &[u8])> {
    let versioned = bytes.strip_prefix(MAGIC)?;
    let (length, rest) = match versioned {
        [1, _, a, b, rest @ ..] => ([*a, *b, 0, 0], rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => ([*a, *b, *c, *d], rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
    // The header is in Latin-1 before version 3.
    let header = match versioned {
        [3, ..] => str::from_utf8(header).ok()?.to_owned(),
        _ => header.iter().copied().map(char::from).collect(),
    };
    Some((header, data))
}

/// What a pair spells, without a string's quotes.
fn unquoted<'a>(pair: &Pair<'a, Rule>) -> &'a str {
    let text = pair.as_str();
    if pair.as_rule() == Rule::text { &text[1..text.len() - 1] } else { text }
}

fn dtype_of(descr: Pair<Rule>) -> Result<Dtype> {
    let text = unquoted(&descr);
    let unsupported = || bad(format!("kernels have no type like `{text}`"));
    if descr.as_rule() == Rule::text {
        if text.starts_with('>') {
            return Err(bad("it is big-endian; convert it with `a.astype(a.dtype.newbyteorder(\"<\"))`"));
        }
        let code = text.strip_prefix(['<', '|', '=']).unwrap_or(text);
        return Scalar::from_code(code).map(Dtype::from).ok_or_else(unsupported);
    }
    let mut record = Struct { name: "record".into(), fields: Vec::new(), bytes: 0 };
    for mut field in descr.into_inner().map(Pair::into_inner) {
        let (name, descr) = field.next().zip(field.next()).ok_or_else(unsupported)?;
        let is_bfloat16 = !unquoted(&name).is_empty() && unquoted(&descr) == "|V2";
        if let Some(padding) = unquoted(&descr).strip_prefix("|V").filter(|_| !is_bfloat16) {
            record.bytes += usize::from(padding.parse::<u8>().map_err(|_| unsupported())?);
            continue;
        }
        let (offset, dtype) = (record.bytes, dtype_of(descr)?);
        record.bytes += dtype.bytes();
        record.fields.push(Field { name: Name::new(unquoted(&name)), dtype, offset });
    }
    if record.fields.is_empty() {
        return Err(unsupported());
    }
    Ok(as_vector(&record).unwrap_or_else(|| Dtype::Struct(record.into())))
}

/// PyOpenCL holds a vector as a record of its lanes.
fn lanes(scalar: Scalar, count: u8) -> Vec<Field> {
    let field = |lane: usize| Field {
        name: Name::new(if lane < count.into() { format!("s{lane}") } else { "padding0".to_owned() }),
        dtype: scalar.into(),
        offset: lane * scalar.bytes(),
    };
    (0..usize::from(count).next_power_of_two()).map(field).collect()
}

fn as_vector(record: &Struct) -> Option<Dtype> {
    let scalar = record.fields.first()?.dtype.as_scalar()?;
    let count = [2, 3, 4, 8, 16].into_iter().find(|&count| lanes(scalar, count) == record.fields)?;
    Some(Dtype::Vector(scalar, count)).filter(|vector| vector.bytes() == record.bytes)
}

fn descr(dtype: &Dtype) -> String {
    let mut fields = match dtype {
        Dtype::Scalar(scalar) => return format!("'<{}'", scalar.code()),
        Dtype::Vector(scalar, count) => lanes(*scalar, *count),
        Dtype::Struct(record) => record.fields.clone(),
    };
    fields.order_by_key(|field| field.offset);
    let gap = |from: usize, to: usize| (to > from).then(|| format!("('', '|V{}')", to - from));
    let (mut entries, mut end) = (Vec::new(), 0);
    for field in &fields {
        entries.extend(gap(end, field.offset));
        entries.push(format!("('{}', {})", field.name, descr(&field.dtype)));
        end = field.offset + field.dtype.bytes();
    }
    entries.extend(gap(end, dtype.bytes()));
    format!("[{}]", entries.join(", "))
}

/// Version 3 of the format, in which names may be any Unicode. The data starts on a multiple of 64 bytes.
fn header(array: &Array) -> Vec<u8> {
    let shape: String = array.shape.iter().map(|length| format!("{length},")).collect();
    let mut text =
        format!("{{'descr': {}, 'fortran_order': False, 'shape': ({shape})}}", descr(&array.dtype));
    text += &" ".repeat(63 - (text.len() + 12) % 64);
    text.push('\n');
    [MAGIC, &[3, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
