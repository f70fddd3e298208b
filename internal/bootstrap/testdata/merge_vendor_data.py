"""Reads a JSON list of [user data, vendor data], and prints the configuration that cloud-init
merges from each pair. Its files stay in the folder that the first argument names."""

import json
import os
import sys

from cloudinit import handlers, helpers
from cloudinit.handlers import cloud_config, jinja_template

INSTANCE = {"ds": {"meta_data": {"hostname": "node-1", "provider_id": "maas:///a/b"}}}


class Paths(helpers.Paths):
    def get_ipath(self, name=None):
        return self.get_ipath_cur(name)


def merge(user, vendor):
    paths = Paths({"cloud_dir": sys.argv[1]})
    os.makedirs(paths.instance_link, exist_ok=True)
    for text, name in ((user, "cloud_config"), (vendor, "vendor_cloud_config")):
        if handlers.type_from_starts_with(text) == "text/jinja2":
            text = jinja_template.render_jinja_payload(text, name, INSTANCE)
        handler = cloud_config.CloudConfigPartHandler(paths, cloud_config_path=name)
        for kind, payload in ((handlers.CONTENT_START, None), ("text/cloud-config", text), (handlers.CONTENT_END, None)):
            handler.handle_part(None, kind, name, payload, "always", {})
    return helpers.ConfigMerger(paths=paths).cfg


json.dump([merge(*pair) for pair in json.load(sys.stdin)], sys.stdout)
