//! Being the name server of a command with a list of hosts, so that no other name gets out.

use std::io::{self, Read as _, Write as _};
use std::net::IpAddr;
use std::os::unix::net::UnixStream;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

use crate::keeper::gate::Gate;

pub const PORT: u16 = 53;
const LIFETIME_SECONDS: u32 = 30;

/// Until the command hangs up, or makes no sense.
pub fn serve(stream: &UnixStream, gate: &Gate) {
    while exchange(stream, gate).is_ok() {}
}

fn exchange(mut stream: &UnixStream, gate: &Gate) -> io::Result<()> {
    let mut length = [0; 2];
    stream.read_exact(&mut length)?;
    let mut query = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut query)?;
    let reply = reply_to(&query, gate).ok_or(io::ErrorKind::InvalidData)?;
    stream.write_all(&[&(reply.len() as u16).to_be_bytes(), &reply[..]].concat())
}

fn reply_to(query: &[u8], gate: &Gate) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());
    let QTYPE::TYPE(kind @ (TYPE::A | TYPE::AAAA)) = question.qtype else {
        return reply.build_bytes_vec().ok();
    };
    let addresses = gate.resolve(&question.qname.to_string()).unwrap_or_default();
    if addresses.is_empty() {
        *reply.rcode_mut() = RCODE::NameError;
    }
    let records = addresses.into_iter().map(|address| match address {
        IpAddr::V4(address) => RData::A(address.into()),
        IpAddr::V6(address) => RData::AAAA(address.into()),
    });
    for data in records.filter(|data| data.type_code() == kind) {
        let name = question.qname.clone();
        reply.answers.push(ResourceRecord::new(name, CLASS::IN, LIFETIME_SECONDS, data));
    }
    reply.build_bytes_vec().ok()
}
