"""Prints the cloud-config that cloud-init makes of a NoCloud guest's user data and meta-data."""

import base64
import json
import sys
import tempfile

from cloudinit import helpers, safeyaml, user_data
from cloudinit.handlers import jinja_template
from cloudinit.sources.DataSourceNoCloud import DataSourceNoCloud

given = json.load(sys.stdin)
with tempfile.TemporaryDirectory() as directory:
    paths = helpers.Paths({"run_dir": directory, "cloud_dir": directory})
    source = DataSourceNoCloud({}, None, paths)
    source.seed = "/dev/sr0"
    # The simulator adds a copy of each key with underscores, which here is cloud-init's job.
    source.metadata = {key: value for key, value in given["MetaData"].items() if "_" not in key}
    source.persist_instance_data(write_cache=False)
    with open(paths.get_runpath("instance_data_sensitive")) as file:
        instance = json.load(file)
    message = user_data.UserDataProcessor(paths).process(base64.b64decode(given["UserData"]))

[part] = [part for part in message.walk() if not part.is_multipart()]
assert part.get_content_type() == "text/jinja2", part.get_content_type()
text = jinja_template.render_jinja_payload(part.get_payload(decode=True).decode(), "user-data", instance)
assert text.startswith("#cloud-config\n")
json.dump(safeyaml.load(text), sys.stdout)
