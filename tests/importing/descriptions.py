"""Small descriptions to import."""

from pathlib import Path

import quadc
from quadc.importing import import_vehicle

HUBS = [(0.2, -0.2, "ccw"), (-0.2, 0.2, "ccw"), (0.2, 0.2, "cw"), (-0.2, -0.2, "cw")]


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items() if value is not None)


def link(name, mass, moments=(0, 0, 0), pose="", inertial=""):
    inertia = tags(**dict(zip(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), moments, strict=False)))
    inside = tags(inertial=inertial + tags(mass=mass, inertia=inertia))
    return f'<link name="{name}">{pose}{inside}</link>\n'


def joint(child, kind="fixed", more="", parent="base"):
    name = f"{child.replace('::', '_')}_joint"
    return f'<joint name="{name}" type="{kind}">{tags(parent=parent, child=child)}{more}</joint>\n'


def motor(index, scope="", **changes):
    keys = {
        "jointName": f"{scope}rotor{index}_joint",
        "linkName": f"{scope}rotor{index}",
        "turningDirection": HUBS[index][2],
        "motorNumber": index,
        "motorConstant": 1e-5,
        "momentConstant": 0.02,
        "maxRotVelocity": 900,
        "timeConstantUp": 0.02,
        "timeConstantDown": 0.04,
        "rotorDragCoefficient": 2e-4,
        "rotorVelocitySlowdownSim": 5,
    }
    inside = tags(**keys | changes)
    return f'<plugin filename="gz-sim-multicopter-motor-model-system">{inside}</plugin>\n'


def model(inside, name="quad", version="1.9"):
    return f'<sdf version="{version}">\n<model name="{name}">\n{inside}</model>\n</sdf>\n'


# 1.2 kg
FRAME = link("base", 1, (0.01, 0.02, 0.025)) + "".join(
    link(f"rotor{i}", 0.05, (1e-5, 3e-5, 4e-5), tags(pose=f"{x} {y} 0.06 0 0 0"))
    + joint(f"rotor{i}", "revolute")
    for i, (x, y, _) in enumerate(HUBS)
)
MOTORS = "".join(map(motor, range(4)))
QUAD = model(FRAME + MOTORS)


def urdf_link(name, mass=0, moments=(0, 0, 0), origin=""):
    inertia = '<inertia ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"/>'.format(*moments)
    inside = tags(inertial=f'<origin {origin}/><mass value="{mass}"/>{inertia}')
    return f'<link name="{name}">{inside}</link>\n'


def urdf_joint(child, origin="", kind="fixed", parent="base"):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    inside = f'{ends}<origin {origin}/><axis xyz="0 0 1"/>'
    return f'<joint name="{child}_joint" type="{kind}">{inside}</joint>\n'


BULLET = (
    '<robot name="plus">\n<properties kf="4e-8" km="1e-9" thrust2weight="3" prop_radius="0.05" '
    'drag_coeff_xy="1e-5" drag_coeff_z="2e-5" dw_coeff_1="2000"/>\n'
    + urdf_link("base", 0.5, (0.002, 0.002, 0.004))
    + "".join(
        urdf_link(f"prop{i}", origin=f'xyz="{place} 0"') + urdf_joint(f"prop{i}")
        for i, place in enumerate(["0.1 0", "0 0.1", "-0.1 0", "0 -0.1"])
    )
    + "</robot>\n"
)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def imported(text, name="quad.sdf"):
    """The vehicle, and the notes on it."""
    summary = import_vehicle(write(name, text), "out.yaml")
    return quadc.load_vehicle("out.yaml"), "\n".join(summary["notes"])
