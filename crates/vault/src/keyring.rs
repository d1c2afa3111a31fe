//! Keys for what is too much to seal anew at each rotation.
//!
//! There is one for each of the installation's secrets. The store has a copy of each, sealed by
//! the vault, so what was sealed under one can still be read once its secret has been given up.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::KeyInit as _;

use crate::{OpenError, Vault, decrypt, encrypt, key_of};

#[derive(Default)]
pub struct Keyring {
    /// The newest first, each with its name.
    pub(crate) keys: Vec<(String, [u8; 32])>,
}

/// Each owner has a key of its own, as one key bears only some billions of random nonces.
fn cipher(key: &[u8; 32], owner: &str) -> Aes256Gcm {
    Aes256Gcm::new(&<[u8; 32]>::from(blake3::keyed_hash(key, owner.as_bytes())).into())
}

impl Keyring {
    /// The name of the key that seals, and that key as it is to be stored. No other is: in the
    /// first round of a rotation, that would leave the new key sealed under the old.
    pub fn copy(&self, vault: &Vault) -> (String, String) {
        let (name, key) = &self.keys[0];
        (name.clone(), vault.seal(name, key))
    }

    /// Takes in a copy, to open with.
    pub fn restore(&mut self, name: String, copy: &str, vault: &Vault) -> Result<(), OpenError> {
        if self.keys.iter().all(|(known, _)| *known != name) {
            let key = vault.open(&name, copy)?;
            self.keys.push((name, key));
        }
        Ok(())
    }

    /// Whether `text` has the form of what is sealed, be it damaged or under an unknown key.
    pub fn looks_sealed(text: &str) -> bool {
        text.split_once(':').is_some_and(|(name, rest)| {
            let is_name = name.len() == 8 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_name && rest.len() >= 40 && !rest.contains(char::is_whitespace)
        })
    }

    pub fn seal(&self, owner: &str, plain: &[u8]) -> String {
        let (name, key) = &self.keys[0];
        encrypt(name, &cipher(key, owner), owner, plain)
    }

    pub fn open(&self, owner: &str, sealed: &str) -> Result<Vec<u8>, OpenError> {
        let (key, text) = key_of(&self.keys, owner, sealed)?;
        decrypt(&cipher(key, owner), owner, text)
    }
}
