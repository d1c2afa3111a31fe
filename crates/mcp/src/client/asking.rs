//! A request made for a caller, with the rounds of input that a modern server may want first.

use futures_util::future::try_join_all;
use http::HeaderMap;
use serde_json::json;
use serde_json::value::RawValue;

use super::{Client, Error, Outgoing, Party};
use crate::jsonrpc::RpcError;
use crate::line::{Abilities, Resumption};
use crate::{Era, Excerpt, Members, Meta, headers, quote};

const ROUNDS_MAX: usize = 10;

pub struct Ask<'a> {
    pub method: &'static str,
    /// Each member's name, and its JSON.
    pub params: &'a [(&'a str, &'a str)],
    pub meta: Meta,
    /// From [`headers::Mirrored::headers`].
    pub mirrored: HeaderMap,
    pub party: Party,
    pub resumption: Resumption,
}

pub enum Outcome {
    Complete(Excerpt),
    /// Only for a modern caller, who is to make the request again.
    InputRequired {
        requests: Option<String>,
        state: Option<String>,
    },
}

impl Client {
    pub async fn ask(&self, mut ask: Ask<'_>) -> Result<Outcome, Error> {
        let wishes = ask.party.line.as_ref().map(|line| &line.wishes);
        let of_caller = wishes.filter(|_| self.era == Era::Modern).map(|one| &one.abilities);
        let abilities =
            of_caller.unwrap_or(&Abilities::default()).within(&self.options().abilities);
        for _ in 0..ROUNDS_MAX {
            let result = self.transport.request(self.outgoing(&ask, &abilities)).await?;
            let Some(asked) = (self.era == Era::Modern).then(|| wants_input(&result)).flatten()
            else {
                return Ok(Outcome::Complete(result));
            };
            let (requests, state) =
                (asked.get::<Members>("inputRequests"), asked.get("requestState"));
            let questions = self.questions(&requests.unwrap_or_default(), &abilities)?;
            let responses = match &ask.party.line {
                Some(line) if line.era == Era::Modern => {
                    let requests = asked.raw("inputRequests").filter(|_| !questions.is_empty());
                    let requests = requests.map(|json| (self.options().mask)(json.get()));
                    return Ok(Outcome::InputRequired { requests, state });
                }
                Some(line) => {
                    let answers = questions.into_iter().map(async |[key, method, params]| {
                        Ok(format!("{}:{}", quote(&key), line.ask(method, params).await?))
                    });
                    let answers =
                        Box::pin(try_join_all(answers)).await.map_err(|error: RpcError| {
                            Error::Unanswered(format!("it asked for input, and got: {error}"))
                        })?;
                    Some(format!("{{{}}}", answers.join(",")))
                }
                None => None,
            };
            ask.resumption = Resumption { responses, state };
        }
        Err(Error::BadReply(format!("it asked for input more than {ROUNDS_MAX} times")))
    }

    fn outgoing(&self, ask: &Ask<'_>, abilities: &Abilities) -> Outgoing {
        let (id, mut params, mut meta) = (super::next_id(), ask.params.to_vec(), ask.meta.clone());
        let state = ask.resumption.state.as_deref().map(quote);
        let wishes = ask.party.line.as_ref().map(|line| &line.wishes);

        // Callers' own tokens would collide. And only progress tells a long call from a stuck one.
        meta.push("progressToken", &id.to_string());

        let mut sent = HeaderMap::new();
        if self.era == Era::Modern {
            params.extend(ask.resumption.responses.as_deref().map(|json| ("inputResponses", json)));
            params.extend(state.as_deref().map(|json| ("requestState", json)));
            meta.envelop(&json!(abilities).to_string(), wishes.and_then(|wishes| wishes.log_level));

            sent = ask.mirrored.clone();
            let named =
                ask.params.iter().find(|(key, _)| Some(*key) == headers::named_by(ask.method));
            let name = named.and_then(|(_, json)| serde_json::from_str::<String>(json).ok());
            sent.extend(name.map(|name| (headers::NAME, headers::encode(&name))));
        }
        sent.extend(meta.traceparent.as_deref().map(|id| (headers::TRACE, headers::encode(id))));
        let request = Outgoing::new(id, self.era, ask.method, &params, meta);
        Outgoing { headers: sent, party: Some(ask.party.clone()), ..request }
    }

    /// The key, method and parameters of each.
    fn questions(
        &self,
        requests: &Members<'_>,
        abilities: &Abilities,
    ) -> Result<Vec<[String; 3]>, Error> {
        let question = |(key, request): (&str, &RawValue)| {
            let request = Members::of(request.get()).unwrap_or_default();
            let method: String = request.get("method").unwrap_or_default();
            let params = (self.options().mask)(request.raw("params").map_or("{}", RawValue::get));
            match abilities.can_answer(&method, &params) {
                true => Ok([key.into(), method, params]),
                false => Err(Error::Unanswered(format!(
                    "it asks for `{method:.40}`, which the caller does not offer or its `expose` \
                     does not allow"
                ))),
            }
        };
        requests.iter().map(question).collect()
    }
}

fn wants_input(result: &Excerpt) -> Option<Members<'_>> {
    // Looking for the word first spares nearly every result a second parse.
    memchr::memmem::find(result.get().as_bytes(), b"input_required")?;
    Members::of(result.get())
        .filter(|all| all.text("resultType").as_deref() == Some("input_required"))
}
