"""Links, joints and frames, as SDF and URDF both describe them. A pose is a 4x4 transform."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from quadc.files import limits
from quadc.importing.xml_file import Node
from quadc.support.arguments import Floats
from quadc.support.errors import shown

MODEL = "__model__"
INERTIA_KEYS = (("ixx", "ixy", "ixz"), ("ixy", "iyy", "iyz"), ("ixz", "iyz", "izz"))


def transform(position: Sequence[float], rotation: Rotation) -> Floats:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation.as_matrix(), position
    return pose


@dataclass(frozen=True)
class Frame:
    node: Node
    relative_to: str
    pose: Floats
    attached_to: str = ""  # the frame that it moves with; a link has none


@dataclass(frozen=True)
class Link:
    node: Node
    mass: float
    inertial_pose: Floats  # in the link's frame
    inertia: Floats  # in the inertial frame
    radius: float = 0.0  # of its collision shape, if that could be a propeller


@dataclass(frozen=True)
class Joint:
    node: Node
    parent: str
    child: str
    axis: Floats
    expressed_in: str


@dataclass
class Multibody:
    """Names are scoped, as in `gps::link`. `plugins` has each one's scope, as in `gps::`."""

    name: str
    files: list[Path]
    frames: dict[str, Frame] = field(default_factory=dict)
    links: dict[str, Link] = field(default_factory=dict)
    joints: dict[str, Joint] = field(default_factory=dict)
    plugins: list[tuple[str, Node]] = field(default_factory=list)
    sensors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_frame(self, name: str, frame: Frame) -> None:
        if name in self.frames or name == MODEL:
            raise frame.node.error(f"the name {shown(name)} is used twice")
        if len(self.frames) >= limits.IMPORT_FRAMES:
            raise frame.node.error(
                f"has more than the limit of {limits.IMPORT_FRAMES:,} links, joints and frames"
            )
        self.frames[name] = frame

    def pose(self, name: str, asker: Node, within: str = MODEL) -> Floats:
        """Of a frame, in a frame that it is placed from."""
        pose, seen = np.eye(4), set()
        while name != within:
            if name not in self.frames:
                raise asker.error(f"there is no link, joint or frame {shown(name)} to place it by")
            if name in seen:
                raise asker.error(f"the pose of {shown(name)} is relative to itself, in a circle")
            seen.add(name)
            frame = self.frames[name]
            name, asker, pose = frame.relative_to, frame.node, frame.pose @ pose
        return pose

    def inertial_pose(self, name: str) -> Floats:
        link = self.links[name]
        return self.pose(name, link.node) @ link.inertial_pose

    def inertia(self, name: str) -> Floats:
        """About the link's own centre of mass, in the model's axes."""
        rotation = self.inertial_pose(name)[:3, :3]
        return rotation @ self.links[name].inertia @ rotation.T

    def find(self, name: str, scope: str, among: Collection[str], asker: Node, what: str) -> str:
        """Gazebo Classic also takes a name with fewer scopes, or with the model's own."""
        if scope + name in among:
            return scope + name
        inside = (each for each in among if each.startswith(scope))
        found = [each for each in inside if f"::{self.name}::{each}".endswith(f"::{name}")]
        if len(found) != 1:
            raise asker.error(f"there is {'more than one' if found else 'no'} {what} {shown(name)}")
        return found[0]

    def links_joined_to(self, name: str) -> list[str]:
        """In the file's order."""
        pairs = [(each, frame.attached_to) for each, frame in self.frames.items()]
        pairs += [(joint.parent, joint.child) for joint in self.joints.values()]
        neighbours = defaultdict(set)
        for a, b in pairs:
            if a in self.frames and b in self.frames:
                neighbours[a].add(b)
                neighbours[b].add(a)
        reached, waiting = set(), {name}
        while waiting:
            reached.add(each := waiting.pop())
            waiting |= neighbours[each] - reached
        return [link for link in self.links if link in reached]
