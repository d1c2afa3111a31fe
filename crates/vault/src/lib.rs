//! The installation's secret, and the keys derived from it.
//!
//! Knows nothing of what it seals, or where that is kept.

mod keyring;

use std::str::FromStr;

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead as _, KeyInit as _, Payload};
use base64::prelude::{BASE64_STANDARD, Engine as _};
pub use keyring::Keyring;
use receipts::{Digest, Signer};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the store holds secrets under the key {0}, which this node was not given")]
    MissingKey(String),
    #[error("the sealed part of {0} is damaged")]
    Damaged(String),
}

/// One or more secrets. The first signs receipts and the last seals, so adding one rotates the
/// vault's key and leaves every signature good.
pub struct Key(Vec<[u8; 32]>);

impl Key {
    pub fn generate() -> Self {
        Self(vec![rand::random()])
    }

    pub fn rotate(&mut self) {
        self.0.push(rand::random());
    }

    pub fn reveal(&self) -> String {
        Vec::from_iter(self.0.iter().map(hex::encode)).join(",")
    }

    pub fn signer(&self) -> Signer {
        Signer::new(&blake3::derive_key("counterfoil 1 receipt signatures", &self.0[0]))
    }

    /// The newest first, each with its name.
    fn derive(&self, purpose: &str) -> impl Iterator<Item = (String, [u8; 32])> {
        self.0.iter().rev().map(move |secret| {
            let name = hex::encode(&blake3::derive_key("counterfoil 1 key name", secret)[..4]);
            (name, blake3::derive_key(purpose, secret))
        })
    }

    pub fn vault(&self) -> Vault {
        let ciphers = self
            .derive("counterfoil 1 vault")
            .map(|(name, key)| (name, Aes256Gcm::new(&key.into())));
        let digests = blake3::derive_key("counterfoil 1 digests", &self.0[0]);
        Vault { ciphers: ciphers.collect(), digests }
    }

    pub fn keyring(&self) -> Keyring {
        Keyring { keys: self.derive("counterfoil 2 kept text").collect() }
    }
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let secrets = text.trim_start_matches('\u{feff}').split(',');
        let secrets: Result<_, _> = secrets.map(|one| hex::FromHex::from_hex(one.trim())).collect();
        secrets.map(Self).map_err(|_| "a key is 64 hex digits; `counterfoil key new` prints one")
    }
}

/// Seals values with AES-256-GCM. Each is bound to its owner, so it cannot be moved to another row,
/// and begins with the name of its key.
pub struct Vault {
    /// The newest first.
    ciphers: Vec<(String, Aes256Gcm)>,
    digests: [u8; 32],
}

impl Vault {
    pub fn newest_key(&self) -> &str {
        &self.ciphers[0].0
    }

    /// A digest under our key, so that whoever reads the store cannot try out a short secret.
    pub fn digest(&self, secret: &str) -> Digest {
        Digest(blake3::keyed_hash(&self.digests, secret.as_bytes()).into())
    }

    pub fn seal(&self, owner: &str, value: &impl Serialize) -> String {
        let (name, cipher) = &self.ciphers[0];
        encrypt(name, cipher, owner, &serde_json::to_vec(value).expect("what is sealed is JSON"))
    }

    /// Without opening it.
    pub fn require_key_of(&self, sealed: &str) -> Result<(), OpenError> {
        match key_of(&self.ciphers, "", sealed) {
            Err(missing @ OpenError::MissingKey(_)) => Err(missing),
            Ok(_) | Err(OpenError::Damaged(_)) => Ok(()),
        }
    }

    pub fn open<T: DeserializeOwned>(&self, owner: &str, sealed: &str) -> Result<T, OpenError> {
        let (cipher, text) = key_of(&self.ciphers, owner, sealed)?;
        serde_json::from_slice(&decrypt(cipher, owner, text)?)
            .map_err(|_| OpenError::Damaged(owner.into()))
    }
}

fn encrypt(name: &str, cipher: &Aes256Gcm, owner: &str, plain: &[u8]) -> String {
    let nonce: [u8; 12] = rand::random();
    let payload = Payload { msg: plain, aad: owner.as_bytes() };
    let sealed = cipher.encrypt(&nonce.into(), payload).expect("it is under 64 GiB");
    let mut text = format!("{name}:");
    BASE64_STANDARD.encode_string([&nonce[..], &sealed].concat(), &mut text);
    text
}

/// The one of `keys` that `sealed` names, and what follows the name.
fn key_of<'a, K>(
    keys: &'a [(String, K)],
    owner: &str,
    sealed: &'a str,
) -> Result<(&'a K, &'a str), OpenError> {
    let (name, text) = sealed.split_once(':').ok_or_else(|| OpenError::Damaged(owner.into()))?;
    let known = keys.iter().find(|(known, _)| known == name);
    known.map(|(_, key)| (key, text)).ok_or_else(|| OpenError::MissingKey(format!("{name:.8}")))
}

fn decrypt(cipher: &Aes256Gcm, owner: &str, text: &str) -> Result<Vec<u8>, OpenError> {
    let open = || {
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        let (nonce, msg) = bytes.split_first_chunk::<12>()?;
        cipher.decrypt(nonce.into(), Payload { msg, aad: owner.as_bytes() }).ok()
    };
    open().ok_or_else(|| OpenError::Damaged(owner.into()))
}

#[cfg(test)]
mod tests {
    use super::Key;

    #[test]
    fn a_sealed_value_opens_only_with_its_key_and_for_its_owner() {
        let vault = Key::generate().vault();
        let sealed = vault.seal("conn_a", &"hush");
        assert_eq!(vault.open::<String>("conn_a", &sealed).unwrap(), "hush");
        assert!(vault.open::<String>("conn_b", &sealed).is_err());
        assert!(Key::generate().vault().open::<String>("conn_a", &sealed).is_err());
    }
}
