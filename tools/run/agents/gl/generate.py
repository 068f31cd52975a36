"""Generates a wrapper and a table entry for each command of the Khronos registries.

Usage: generate.py OUTPUT gl.xml glx.xml egl.xml
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

# Maps each registry type to a C++ type with the same calling convention. Few distinct types remain,
# so the wrappers share template instantiations.
TYPES = {
    "void": "void",
    "float": "float GLfloat GLclampf",
    "double": "GLdouble GLclampd",
    "std::int8_t": "GLbyte",
    "std::uint8_t": "GLubyte GLboolean",
    "std::int16_t": "GLshort",
    "std::uint16_t": "GLushort GLhalf(NV|ARB)?",
    "int": "int Bool Status E?GLint GLsizei GLfixed GLclampx EGLNativeFileDescriptorKHR",
    "unsigned": r"unsigned\sint GLuint E?GLenum GLbitfield GLhandleARB EGLBoolean "
    "GLXVideoDeviceNV",
    "std::uint64_t": "int64_t E?GLu?int64(EXT|NV|KHR)? EGLTime(KHR|NV)? EGLnsecsANDROID",
    "void*": r".*[*\[].* unsigned\slong GL(sizei|int)ptr.* GLsync GLegl.* GLvdpauSurfaceNV "
    ".*PROC.* .*Func.* Window Pixmap Colormap Font EGLAttrib EGLNative.*Type "
    "GLX(Context|Drawable|FBConfig|Pbuffer|Pixmap|Window|VideoCapture|VideoSource).* "
    "EGL(Display|Surface|Sync|Context|Config|Image|ClientBuffer|Stream|Object|Label|Output|Device).*",
}

# Maps the templates of hooks.hpp to their commands. Other commands are only forwarded and timed.
HOOKS = {
    "get_proc_address": "(glX|egl)GetProcAddress.*",
    "swap_buffers": "(glX|egl)SwapBuffers.*",
    "make_current": "(glX|egl)Make(Context)?Current.* eglReleaseThread",
    "create_context": "(glX|egl)Create(New)?Context.* glXImportContextEXT",
    "destroy_context": "(glX|egl)DestroyContext glXFreeContextEXT",
    "terminate_display": "eglTerminate",
    "flush_commands": "glFlush glFinish glFenceSync",
    "push_group": "glPushDebugGroup(KHR)?",
    "pop_group": "glPopDebugGroup(KHR)?",
    "begin_list": "glNewList",
    "end_list": "glEndList",
    "begin_primitive": "glBegin",
    "end_primitive": "glEnd",
    "get_state": "glGet(Boolean|Float|Integer|Integer64)v glGetInteger64v(EXT|APPLE)",
}

WAIT_COMMANDS = (
    "(glX|egl)SwapBuffers.* glFinish(Fence.*|Object.*)? e?glClientWaitSync.* glXWait.* "
    "glXDelayBeforeSwapNV eglWait(Client|GL|Native)"
)

# Commands that submit no work to the GPU.
STATE_COMMANDS = (
    "glGet(?!.*(Image|Data|QueryBufferObject)).* glGen(?!erate).* glClientWaitSync.* "
    "gl(Is|Create|Delete|Bind|Use|Enable|Disable|Detach|Debug|Viewport).*"
)


def matches_any(patterns: str, text: str) -> bool:
    """Returns whether `text` matches one of the space-separated regular expressions."""
    return re.fullmatch(patterns.replace(" ", "|"), text) is not None


def find_key(table: dict[str, str], text: str) -> str | None:
    """Returns the first key of `table` whose patterns match `text`."""
    return next((key for key, patterns in table.items() if matches_any(patterns, text)), None)


def get_abi_type(declaration: ElementTree.Element) -> str | None:
    """Returns the C++ type for a <proto> or <param> `declaration`, or None if it is unknown."""
    name = declaration.find("name")
    text = "".join(part.text + (part.tail or "") for part in declaration if part is not name)
    text = (declaration.text or "") + text + (name.tail or "")
    return find_key(TYPES, text.replace("const ", "").strip())


def read_commands(paths: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Returns each command's name with its result and parameter types, sorted by name.

    A command with an unknown type is omitted, so the application calls it directly.
    """
    commands = {}
    for path in paths:
        for command in ElementTree.parse(path).iterfind("commands/command"):
            types = [get_abi_type(part) for part in command if part.tag in ("proto", "param")]
            if None not in types:
                commands[command.findtext("proto/name")] = types
    return sorted(commands.items())


def format_wrapper(index: int, name: str, types: list[str]) -> str:
    """Returns the definition of the wrapper for the command `name` at `index` of the table."""
    result, *parameters = types
    declared = ", ".join(f"{kind} a{position}" for position, kind in enumerate(parameters))
    passed = "".join(f"a{position}, " for position in range(len(parameters)))
    hook = find_key(HOOKS, name) or "forward_call"
    return (
        f"NVPROF_AGENT_API {result} {name}({declared}) {{ "
        f"return {hook}<{', '.join(types)}>({passed}entry_table[{index}]); }}"
    )


def format_entry(name: str) -> str:
    """Returns the initializer of the Entry for the command `name`."""
    if name.startswith(("glX", "egl")):
        kind = name[:3].lower()
    else:
        kind = "state" if matches_any(STATE_COMMANDS, name) else "work"
    role = "waits" if matches_any(WAIT_COMMANDS, name) else "works"
    return f'{{"{name}", {len(name)}, EntryKind::{kind}, Role::{role}}},'


def main(output_path: str, *registries: str) -> None:
    commands = read_commands(registries)
    lines = [
        '#include "hooks.hpp"',
        "namespace nvprof::agent::gl {",
        "Entry entry_table[] = {",
        *(format_entry(name) for name, _ in commands),
        "};",
        f"const std::size_t entry_count = {len(commands)};",
        'extern "C" {',
        *(format_wrapper(index, *command) for index, command in enumerate(commands)),
        "}",
        "void* const wrappers[] = {",
        *(f"reinterpret_cast<void*>({name})," for name, _ in commands),
        "};",
        "}",
    ]
    Path(output_path).write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
