"""Reads a JSON list of user data as cloud-init does at boot, and prints what it makes of each."""

import base64
import json
import sys

from cloudinit import handlers, safeyaml, user_data
from cloudinit.config import cc_write_files
from cloudinit.handlers import jinja_template

INSTANCE = {"ds": {"meta_data": {"hostname": "node-1", "provider-id": "proxmox://1234"}}}


def read(text):
    message = user_data.convert_string(text.encode())
    assert message.get_content_type() == "text/x-not-multipart", "taken for MIME"
    if handlers.type_from_starts_with(text) == "text/jinja2":
        text = jinja_template.render_jinja_payload(text, "user-data", INSTANCE)
    assert handlers.type_from_starts_with(text) == "text/cloud-config"
    # The modules read a copy that cloud-init has written out.
    config = safeyaml.load(safeyaml.dumps(safeyaml.load(text) or {}))
    files = {}
    for file in config.get("write_files") or []:
        steps = cc_write_files.canonicalize_extraction(file.get("encoding"))
        content = cc_write_files.extract_contents(file.get("content", ""), steps)
        files[file["path"]] = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    return {"rendered": text, "config": config, "files": files}


json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)
