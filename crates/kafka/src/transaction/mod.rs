//! A transactional producer, on the first transaction protocol, which every broker from 2.4 on speaks.
//!
//! That protocol does not order its requests: one that timed out can land in the next transaction. So no request to
//! the coordinator is sent again once it may have landed, and after any error the producer refuses further work
//! until [`Producer::init`] has taken a new epoch.

mod requests;

use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use kafka_protocol::ResponseError;
use retopic_model::{BrokerId, GroupId, TopicPartition};

use self::requests::{AddGroup, AddPartitions, CommitOffsets, End, Init};
use crate::batch::SealedBatch;
use crate::coordinator::{Coordinated, Question};
use crate::driver::Failure;
use crate::produce::{Produce, Shipment};
use crate::{Client, Error, ErrorKind};

/// A broker serves one connection's requests in turn, on one thread.
const LANES: usize = 4;

/// Who writes. A later epoch of the same id fences every earlier one.
#[derive(Clone, Copy)]
pub(crate) struct Identity {
    pub producer_id: i64,
    pub epoch: i16,
}

/// Writes under one transactional id. A transaction starts with the first write after the last commit.
pub struct Producer {
    client: Client,
    lanes: [Client; LANES],
    id: String,
    coordinator: Option<BrokerId>,
    /// Taken out during each call, so that an error or a dropped future leaves none.
    epoch: Option<Epoch>,
}

struct Epoch {
    identity: Identity,
    sequences: HashMap<TopicPartition, i32>,
    /// The partitions of the open transaction.
    enlisted: HashSet<TopicPartition>,
}

impl Client {
    /// A producer that is ready to write: see [`Producer::init`].
    pub async fn producer(&self, transactional_id: &str) -> Result<Producer, Error> {
        let lanes = std::array::from_fn(|_| self.dedicated());
        let mut producer =
            Producer { client: self.clone(), lanes, id: transactional_id.into(), coordinator: None, epoch: None };
        producer.init().await?;
        Ok(producer)
    }
}

impl Producer {
    /// Takes a new epoch. That fences whoever used the id before, and settles their open transaction.
    pub async fn init(&mut self) -> Result<(), Error> {
        self.epoch = None;
        let identity = self.ask(&Init(&self.id.clone()), "").await?;
        self.epoch = Some(Epoch { identity, sequences: HashMap::new(), enlisted: HashSet::new() });
        Ok(())
    }

    /// Whether the epoch is still good to use, as far as we know.
    pub fn is_ready(&self) -> bool {
        self.epoch.is_some()
    }

    async fn enlist(&mut self, partitions: impl IntoIterator<Item = &TopicPartition>) -> Result<(), Error> {
        let mut epoch = self.take_epoch()?;
        let new: Vec<_> = partitions.into_iter().filter(|&at| epoch.enlisted.insert(at.clone())).cloned().collect();
        if let Some(first) = new.first() {
            let request = AddPartitions { id: &self.id.clone(), identity: epoch.identity, partitions: &new };
            self.ask(&request, &format!(" and on topic `{}`", first.topic)).await?;
        }
        self.epoch = Some(epoch);
        Ok(())
    }

    /// Writes at most one batch to each partition, and returns the offsets of their first records.
    pub async fn send(&mut self, batches: Vec<(TopicPartition, SealedBatch)>) -> Result<Vec<i64>, Error> {
        let partitions: Vec<_> = batches.iter().map(|(at, _)| at.clone()).collect();
        if partitions.iter().collect::<HashSet<_>>().len() < partitions.len() {
            return Err(Error::new(ErrorKind::Invalid, "two batches for one partition could overtake each other"));
        }
        self.enlist(&partitions).await?;
        let mut epoch = self.take_epoch()?;
        let stamped = batches.into_iter().map(|(at, batch)| {
            let next = epoch.sequences.entry(at.clone()).or_default();
            let sequence = std::mem::replace(next, next.wrapping_add(batch.count()) & i32::MAX);
            Shipment { at, batch: batch.stamp(epoch.identity, sequence) }
        });
        let stamped: Vec<_> = stamped.collect();
        let produce = Produce { transactional_id: Some(&self.id) };
        let shares = stamped.chunks(stamped.len().div_ceil(LANES).max(1)).zip(&self.lanes);
        let answers = join_all(shares.map(|(share, lane)| lane.drive(&produce, share))).await;
        let answers = answers.into_iter().flatten().zip(&partitions);
        let offsets = answers.map(|(answer, at)| {
            let error = |failure| self.explain(failure, &format!(" and on topic `{}`", at.topic));
            answer.map_err(|failure| error(failure).at(format_args!("partition {at}")))
        });
        let offsets = offsets.collect::<Result<_, _>>()?;
        self.epoch = Some(epoch);
        Ok(offsets)
    }

    /// After an error the transaction may still have been committed: take a new epoch, and then read.
    pub async fn commit(&mut self) -> Result<(), Error> {
        let mut epoch = self.take_epoch()?;
        if !std::mem::take(&mut epoch.enlisted).is_empty() {
            self.ask(&End { id: &self.id.clone(), identity: epoch.identity }, "").await?;
        }
        self.epoch = Some(epoch);
        Ok(())
    }

    /// Commits offsets for a group that may have members, and with them the open transaction. It overwrites what the
    /// members have committed. After an earlier error it first takes a new epoch, so one group cannot fail the next.
    pub async fn commit_group_offsets(
        &mut self,
        group: &GroupId,
        offsets: &[(TopicPartition, i64)],
    ) -> Result<(), Error> {
        if !self.is_ready() {
            self.init().await?;
        }
        let mut epoch = self.take_epoch()?;
        let (id, identity) = (&self.id.clone(), epoch.identity);
        let needs = &format!(", and Read on group `{group}` and on its topics");
        self.ask(&AddGroup { id, identity, group }, needs).await?;
        let commit = CommitOffsets { id, identity, group, offsets };
        let answer = self.client.ask_coordinator(Coordinated::Group(group), &mut None, &commit).await;
        if let Err(failure) = answer {
            // An open transaction would keep the group's members from reading their offsets until it times out.
            let _ = self.init().await;
            return Err(self.explain(failure, needs));
        }
        self.ask(&End { id, identity }, "").await?;
        epoch.enlisted.clear();
        self.epoch = Some(epoch);
        Ok(())
    }

    fn take_epoch(&mut self) -> Result<Epoch, Error> {
        let message = "the transaction failed earlier, and needs a new epoch";
        self.epoch.take().ok_or_else(|| Error::new(ErrorKind::Unavailable, message))
    }

    async fn ask<Q: Question>(&mut self, question: &Q, also_needs: &str) -> Result<Q::Answer, Error> {
        let of = Coordinated::Transaction(&self.id);
        let answer = self.client.ask_coordinator(of, &mut self.coordinator, question).await;
        answer.map_err(|failure| self.explain(failure, also_needs))
    }

    fn explain(&self, failure: Failure, also_needs: &str) -> Error {
        use ResponseError as Code;
        let id = &self.id;
        let kind = match &failure {
            Failure::Refused { code: Code::ProducerFenced | Code::InvalidProducerEpoch, .. } => {
                let message = format!("another process took the transactional id `{id}`, or its transaction timed out");
                return Error::new(ErrorKind::Fenced, message);
            }
            // A new epoch mends these.
            Failure::Refused {
                code:
                    Code::ConcurrentTransactions
                    | Code::InvalidProducerIdMapping
                    | Code::InvalidTxnState
                    | Code::OutOfOrderSequenceNumber
                    | Code::TransactionAbortable
                    | Code::UnknownProducerId
                    | Code::UnknownServerError,
                ..
            } => Some(ErrorKind::Unavailable),
            _ => None,
        };
        let error = failure.into_error(|| format!("Write on transactional id `{id}`{also_needs}"));
        Error { kind: kind.unwrap_or(error.kind), ..error }
    }
}
