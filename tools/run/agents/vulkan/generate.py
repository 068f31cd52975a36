"""Generates the X-macro lists of the Vulkan layer from the registry.

Usage: generate.py VK_XML OUTPUT
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

INSTANCE_HANDLES = {"VkInstance", "VkPhysicalDevice"}
DEVICE_HANDLES = {"VkDevice", "VkQueue", "VkCommandBuffer"}
WAIT_PREFIXES = ("vkWaitFor", "vkWaitSemaphores", "vkAcquireNextImage", "vkQueuePresent",
         "vkQueueWaitIdle", "vkDeviceWaitIdle")


def is_for_vulkan(element: Element) -> bool:
    """Returns whether `element` applies to Vulkan, and not only to Vulkan SC."""
    return "vulkan" in element.get("api", element.get("supported", "vulkan")).split(",")


def find_portable_features(registry: Element) -> list[Element]:
    """Returns the versions and extensions that vulkan_core.h declares."""
    features = registry.findall("feature") + registry.findall("extensions/extension")
    return [feature for feature in features
            if is_for_vulkan(feature) and not feature.get("platform")]


def find_guards(registry: Element, tag: str) -> dict[str, str]:
    """Maps each command or type, as selected by `tag`, to the feature macro that provides it."""
    guards = {}
    for feature in find_portable_features(registry):
        # vk.xml splits each core version into parts that have no macro in the header.
        macro = (feature.get("name").replace("_BASE_", "_")
                 .replace("_COMPUTE_VERSION", "_VERSION").replace("_GRAPHICS_VERSION", "_VERSION"))
        for require in filter(is_for_vulkan, feature.findall("require")):
            for item in require.findall(tag):
                guards.setdefault(item.get("name"), macro)
    return guards


def wrap_in_ifdef(guard: str, line: str) -> str:
    """Returns `line` inside an #ifdef of the macro `guard`."""
    return f"#ifdef {guard}\n{line}\n#endif"


def is_work_command(name: str, command: Element) -> bool:
    """Returns whether the command `name` is forbidden between suspended and resumed rendering."""
    if "DebugUtilsLabel" in name or "DebugMarker" in name:
        return False
    if not name.startswith("vkCmd"):
        return False
    return bool({"action", "synchronization"} & set(command.get("tasks").split(",")))


def generate_commands(registry: Element) -> Iterator[str]:
    """Yields an NVPROF_COMMAND for each command with a dispatchable handle, sorted by name."""
    definitions = list(filter(is_for_vulkan, registry.findall("commands/command")))
    by_name = {node.findtext("proto/name"): node for node in definitions if not node.get("alias")}
    by_name.update({node.get("name"): by_name[node.get("alias")]
                    for node in definitions if node.get("alias")})
    for name, guard in sorted(find_guards(registry, "command").items()):
        handle = by_name[name].findtext("param/type")
        if handle not in INSTANCE_HANDLES | DEVICE_HANDLES or name.endswith("ProcAddr"):
            continue
        level = "instance" if handle in INSTANCE_HANDLES else "device"
        role = "waits" if name.startswith(WAIT_PREFIXES) else "works"
        work = str(is_work_command(name, by_name[name])).lower()
        yield wrap_in_ifdef(guard, f"NVPROF_COMMAND({name}, {level}, {role}, {work})")


def generate_errors(registry: Element) -> list[str]:
    """Returns an NVPROF_ERROR for each negative VkResult."""
    values = {int(node.get("value")): node.get("name")
              for node in registry.findall("enums[@name='VkResult']/enum[@value]")}
    for feature in registry.findall("feature") + registry.findall("extensions/extension"):
        for node in feature.findall("require/enum[@extends='VkResult'][@dir='-']"):
            block = int(node.get("extnumber", feature.get("number"))) - 1
            values.setdefault(-(10**9 + 1000 * block + int(node.get("offset"))), node.get("name"))
    return [f'NVPROF_ERROR({value}, "{name}")' for value, name in values.items() if value < 0]


def generate_device_structures(registry: Element) -> Iterator[str]:
    """Yields an NVPROF_DEVICE_STRUCTURE for each structure that extends VkDeviceCreateInfo."""
    guard_by_name = find_guards(registry, "type")
    for node in registry.findall("types/type[@structextends]"):
        name = node.get("name")
        if "VkDeviceCreateInfo" in node.get("structextends").split(",") and name in guard_by_name:
            tag = node.find("member").get("values")
            yield wrap_in_ifdef(guard_by_name[name], f"NVPROF_DEVICE_STRUCTURE({name}, {tag})")


def main(registry_path: str, output_path: str) -> None:
    registry = ElementTree.parse(registry_path).getroot()
    generators = {"NVPROF_COMMAND": generate_commands, "NVPROF_ERROR": generate_errors,
                  "NVPROF_DEVICE_STRUCTURE": generate_device_structures}
    text = "".join(wrap_in_ifdef(macro, "\n".join([*generate(registry), f"#undef {macro}"])) + "\n"
                   for macro, generate in generators.items())
    Path(output_path).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
