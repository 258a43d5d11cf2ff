"""Reads an SDF model, with the models that it nests and includes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from quadc.files import limits
from quadc.importing.includes import included_file, version_of
from quadc.importing.multibody import INERTIA_KEYS, MODEL, Frame, Joint, Link, Multibody, transform
from quadc.importing.xml_file import Node, read_xml
from quadc.support.arguments import Floats
from quadc.support.errors import shown

_NESTING = ("model", "include")


@dataclass(frozen=True)
class _Scope:
    """What names mean inside one <model>."""

    prefix: str
    model: str  # the name of its frame
    version: list[int]  # of its file
    within: tuple[Path, ...]  # the file of each model around it, and its own

    def frame(self, name: str) -> str:
        return self.model if name == MODEL else self.prefix + name.removesuffix(f"::{MODEL}")

    def placed(self, node: Node, default: str, attached_to: str = "") -> Frame:
        """The frame that the node's <pose> gives, which by default is relative to `default`."""
        pose = node.child("pose")
        name = pose.word("@relative_to", pose.word("@frame", ""))
        return Frame(node, self.frame(name) if name else default, _pose(pose), attached_to)


def read_sdf(root: Node) -> Multibody:
    model = _model_of(root)
    body = Multibody(model.word("@name", root.path.stem), [root.path])
    _add_model(body, model, _Scope("", MODEL, version_of(root), (root.path.resolve(),)))
    return body


def _model_of(root: Node) -> Node:
    if root.children("world") or root.children("include"):
        raise root.error("is a world, or only an <include>. Give the vehicle's own model file.")
    if len(models := root.children("model")) != 1 or root.tag != "sdf":
        raise root.error(f"needs <sdf> with one <model>, got <{root.tag}> with {len(models)}")
    return models[0]


def _pose(node: Node) -> Floats:
    form = node.word("@rotation_format", "euler_rpy")
    if form == "euler_rpy":
        values = node.numbers(".", 6, [0] * 6)
        return transform(values[:3], Rotation.from_euler("xyz", values[3:], node.flag("@degrees")))
    if form != "quat_xyzw":
        raise node.bad("@rotation_format", "must be euler_rpy or quat_xyzw")
    values = node.numbers(".", 7, [0] * 6 + [1])
    if not 0 < np.linalg.norm(values[3:]) < np.inf:
        raise node.bad(".", "must end in a unit quaternion")
    return transform(values[:3], Rotation.from_quat(values[3:]))


def _add_model(body: Multibody, model: Node, scope: _Scope) -> str:
    """Returns the frame that the model's own frame is attached to."""
    if len(scope.within) > limits.IMPORT_DEPTH:
        raise model.error(f"models are nested more than the limit of {limits.IMPORT_DEPTH} deep")
    if model.flag("static"):
        body.notes.append(f"The model {model.get('name')} is static in Gazebo, and moves here.")
    links = [_add_link(body, node, scope) for node in model.children("link")]
    nested = [_add_nested(body, n, scope) for n in model.children("*") if n.tag in _NESTING]
    for node in model.children("frame"):
        holder = scope.frame(node.word("@attached_to", MODEL))
        body.add_frame(scope.frame(node.word("@name")), scope.placed(node, holder, holder))
    for node in model.children("joint"):
        _add_joint(body, node, scope)
    body.plugins += [(scope.prefix, node) for node in model.children("plugin")]

    canonical = model.word("@canonical_link", "")
    return scope.frame(canonical) if canonical else next(iter(links + nested), "")


def _add_nested(body: Multibody, node: Node, outer: _Scope) -> str:
    """Add a <model> or an <include>, and return the name of its frame."""
    model, version, path = node, outer.version, outer.within[-1]
    if node.tag == "include":
        root = _read_included(body, node, outer)
        model, version, path = _model_of(root), version_of(root), root.path.resolve()
    name = node.word("name", "") or model.word("@name")
    if node.flag("@merge"):
        prefix, own = outer.prefix, f"{outer.prefix}_merged__{name}{MODEL}"
    else:
        prefix, own = f"{outer.prefix}{name}::", outer.prefix + name
    inner = _Scope(prefix, own, version, (*outer.within, path))

    canonical = _add_model(body, model, inner)
    frame = outer.placed(node if node.children("pose") else model, outer.model, canonical)
    if placement := node.word("placement_frame", model.word("@placement_frame", "")):
        offset = body.pose(inner.frame(placement), node, within=own)
        frame = replace(frame, pose=frame.pose @ np.linalg.inv(offset))
    body.add_frame(own, frame)
    if node is not model:
        body.plugins += [(prefix, plugin) for plugin in node.children("plugin")]
    return own


def _read_included(body: Multibody, include: Node, scope: _Scope) -> Node:
    if any(node.tag == "experimental:params" for node in include):
        raise include.error("quadc cannot apply <experimental:params>. Edit a copy of the model.")
    path = included_file(include, body.files[0])
    if path.resolve() in scope.within:
        raise include.error(f"{shown(include.word('uri'))} includes itself")
    if len(body.files) > limits.IMPORT_INCLUDES:
        raise include.error(f"has more than the limit of {limits.IMPORT_INCLUDES} includes")
    body.files.append(path)
    return read_xml(path)


def _add_link(body: Multibody, node: Node, scope: _Scope) -> str:
    name, inertial = scope.frame(node.word("@name")), node.child("inertial")
    if inertial.flag("@auto"):
        raise inertial.error("quadc cannot compute an 'auto' inertia. Give <mass> and <inertia>.")
    entries = inertial.child("inertia")
    inertia = [[entries.number(k, float(k[1] == k[2])) for k in row] for row in INERTIA_KEYS]
    mass = inertial.amount("mass", 1, or_zero=True)
    if not inertial.word("mass", ""):
        body.notes.append(f"Guessed: {name} has no mass, so it has SDF's default of 1 kg.")
    if not all(entries.word(key, "") for key in ("ixx", "iyy", "izz")):
        body.notes.append(f"Guessed: {name} lacks moments of inertia. SDF's default is 1 kg m^2.")

    decay = node.child("velocity_decay")
    ignored = {
        "<velocity_decay>": decay.number("linear", 0) or decay.number("angular", 0),
        "freedom from gravity": not node.flag("gravity", True),
        "<fluid_added_mass>": inertial.children("fluid_added_mass"),
        "inertial pose's relative_to": inertial.child("pose").get("relative_to"),
    }
    body.notes += [f"Left out: the {what} of {name}." for what, has in ignored.items() if has]
    body.sensors += [sensor.word("@type", "sensor") for sensor in node.children("sensor")]

    shape = node.child("collision").child("geometry")
    sides = shape.child("box").numbers("size", 3, [0] * 3)
    radius = shape.child("cylinder").number("radius", max(sides) / 2)
    body.add_frame(name, scope.placed(node, scope.model))
    body.links[name] = Link(node, mass, _pose(inertial.child("pose")), np.array(inertia), radius)
    return name


def _add_joint(body: Multibody, node: Node, scope: _Scope) -> None:
    def end(tag: str) -> str:
        word = node.word(tag)
        if word == "world" or scope.frame(word) in (scope.model, *body.frames):
            return word if word == "world" else scope.frame(word)
        return body.find(word, scope.prefix, body.links, node.child(tag), "link")

    name, parent, child = scope.frame(node.word("@name")), end("parent"), end("child")
    own = f"{name} (joint)" if name in body.links else name  # before SDF 1.7, they may share one
    body.add_frame(own, scope.placed(node, child, child))

    axis = node.child("axis")
    expressed_in = axis.child("xyz").word("@expressed_in", "")
    if axis.flag("use_parent_model_frame") or [] < scope.version < [1, 5]:
        expressed_in = MODEL
    direction = np.array(axis.numbers("xyz", 3, [0, 0, 1]))
    frame = scope.frame(expressed_in) if expressed_in else own
    body.joints[name] = Joint(node, parent, child, direction, frame)
