//! Encodings, and `crypt`.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine as _, alphabet};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::{Export, Meaning, filter};
use crate::eval::{Evaluated, Run};
use crate::value::{Encoding, Value};

const LENIENT: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
const STANDARD: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, LENIENT);
const URL_SAFE: GeneralPurpose =
    GeneralPurpose::new(&alphabet::URL_SAFE, LENIENT.with_encode_padding(false));

const fn encoding(name: &'static str, encoding: Encoding) -> Export {
    Export { name, meaning: Meaning::Encoding(encoding) }
}

pub const ENCODINGS: &[Export] = &[
    encoding("text", Encoding::Utf8),
    encoding("hex", Encoding::Hex),
    filter("decode", "text", "encoding => [byte]", |run, text, encoding| {
        let text = text.as_text()?.as_bytes();
        run.allocate(text.len())?;
        Ok(Value::bytes(match encoding.as_encoding()? {
            Encoding::Utf8 => text.to_vec(),
            Encoding::Hex => hex::decode(text).unwrap_or_default(),
            Encoding::Base64 => STANDARD.decode(text).unwrap_or_default(),
            Encoding::Base64Url => URL_SAFE.decode(text).unwrap_or_default(),
        }))
    }),
    filter("encode", "[byte]", "encoding => text", |run, bytes, encoding| {
        let bytes = bytes.as_bytes(run)?;
        run.allocate(3 * bytes.len())?;
        Ok(Value::from(match encoding.as_encoding()? {
            Encoding::Utf8 => String::from_utf8_lossy(&bytes).into_owned(),
            Encoding::Hex => hex::encode(bytes),
            Encoding::Base64 => STANDARD.encode(bytes),
            Encoding::Base64Url => URL_SAFE.encode(bytes),
        }))
    }),
];

pub const BASE64: &[Export] =
    &[encoding("base64", Encoding::Base64), encoding("base64Url", Encoding::Base64Url)];

pub const CRYPT: &[Export] = &[
    filter("asSha256", "[byte]", "[byte]", |run, bytes, _| {
        Ok(Value::bytes(Sha256::digest(bytes.as_bytes(run)?).to_vec()))
    }),
    filter("asHmacSha256", "(data: [byte], key: [byte])", "[byte]", |run, input, _| {
        let [data, key] = input.as_tuple()?;
        Ok(Value::bytes(hmac(run, data, key)?.finalize().into_bytes().to_vec()))
    }),
    filter(
        "isValidHmacSha256",
        "(data: [byte], mac: [byte], key: [byte])",
        "boolean",
        |run, input, _| {
            let [data, mac, key] = input.as_tuple()?;
            Ok(hmac(run, data, key)?.verify_slice(&mac.as_bytes(run)?).is_ok().into())
        },
    ),
];

fn hmac(run: &Run, data: &Value, key: &Value) -> Evaluated<Hmac<Sha256>> {
    let mac = Hmac::new_from_slice(&key.as_bytes(run)?).expect("HMAC takes a key of any length");
    Ok(Mac::chain_update(mac, data.as_bytes(run)?))
}
