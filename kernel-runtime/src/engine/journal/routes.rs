//! The routes that the threads of a block have gone, as a tree whose edges are ops.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::deed::{Act, Op};

/// A route ends at any of these. Few branches keep the tree small, whichever ways they go.
pub(super) const MOST_ACCESSES: usize = 32;
const MOST_BRANCHES: u8 = 12;
pub(crate) const MOST_OPS: usize = 96;

/// Past about this much the tree is begun anew.
const MOST_BYTES: usize = 2 << 20;

pub(crate) struct Route {
    pub ops: Box<[Op]>,
    /// How many of them are.
    pub accesses: usize,
}

pub(super) type NodeId = u32;

pub(super) const START: NodeId = 0;

/// Where the last thread went from a node.
#[derive(Clone, Copy)]
pub(super) struct Sign {
    pub op: Op,
    pub to: NodeId,
    /// On the way to the node that the sign stands at.
    pub accesses: u32,
}

struct Node {
    parent: NodeId,
    op: Op,
    ops: u8,
    branches: u8,
    /// Once it has been asked for.
    route: Option<Rc<Route>>,
}

pub(super) struct Routes {
    /// By node.
    signs: Vec<Sign>,
    nodes: Vec<Node>,
    children: FxHashMap<(NodeId, Op), NodeId>,
    bytes: usize,
}

impl Routes {
    pub fn new() -> Self {
        Self {
            signs: vec![Sign::blank(0)],
            nodes: vec![Node {
                parent: START,
                op: Op::NONE,
                ops: 0,
                branches: 0,
                route: None,
            }],
            children: FxHashMap::default(),
            bytes: 0,
        }
    }

    #[inline(always)]
    pub fn sign_at(&self, node: NodeId) -> &Sign {
        &self.signs[node as usize]
    }

    pub fn are_too_many(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    pub fn is_full(&self, node: NodeId) -> bool {
        let Node { ops, branches, .. } = self.nodes[node as usize];
        usize::from(ops) == MOST_OPS
            || branches == MOST_BRANCHES
            || self.sign_at(node).accesses as usize == MOST_ACCESSES
    }

    /// Points the sign at a node that is not full to `op`.
    pub fn expect(&mut self, from: NodeId, op: Op) {
        let to = match self.children.get(&(from, op)) {
            Some(&child) => child,
            None => self.add(from, op),
        };
        let sign = &mut self.signs[from as usize];
        (sign.op, sign.to) = (op, to);
    }

    #[cold]
    fn add(&mut self, parent: NodeId, op: Op) -> NodeId {
        let (id, &Node { ops, branches, .. }) =
            (self.nodes.len() as NodeId, &self.nodes[parent as usize]);
        let accesses = self.sign_at(parent).accesses + u32::from(op.deed.is_access());
        self.signs.push(Sign::blank(accesses));
        self.nodes.push(Node {
            parent,
            op,
            ops: ops + 1,
            branches: branches + u8::from(op.deed.act() == Act::Branch),
            route: None,
        });
        self.children.insert((parent, op), id);
        self.bytes += size_of::<(Sign, Node, (NodeId, Op), NodeId)>();
        id
    }

    /// The route from the start to a node.
    pub fn to(&mut self, end: NodeId) -> &Rc<Route> {
        let route = self.nodes[end as usize].route.take().unwrap_or_else(|| {
            let (mut ops, mut at) = (Vec::new(), end);
            while at != START {
                ops.push(self.nodes[at as usize].op);
                at = self.nodes[at as usize].parent;
            }
            self.bytes += size_of_val(&ops[..]);
            ops.reverse();
            Rc::new(Route {
                ops: ops.into(),
                accesses: self.signs[end as usize].accesses as usize,
            })
        });
        self.nodes[end as usize].route.insert(route)
    }
}

impl Sign {
    fn blank(accesses: u32) -> Self {
        Self {
            op: Op::NONE,
            to: START,
            accesses,
        }
    }
}
