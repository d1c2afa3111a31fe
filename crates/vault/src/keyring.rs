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
    /// Each key's name, and the key as it is to be stored.
    pub fn copies(&self, vault: &Vault) -> Vec<(String, String)> {
        self.keys.iter().map(|(name, key)| (name.clone(), vault.seal(name, key))).collect()
    }

    /// Takes in one of those, to open with.
    pub fn restore(&mut self, name: String, copy: &str, vault: &Vault) -> Result<(), OpenError> {
        let key = vault.open(&name, copy)?;
        self.keys.push((name, key));
        Ok(())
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
