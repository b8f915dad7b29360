from migrator.decoding import read_save
from migrator.model.save import Save


def data_of(content, path="dir/save.dat"):
    return read_save(Save({path: content})).parts["save"]


def edited(content, data):
    return read_save(Save({"dir/save.dat": content})).written({"save": data}).files["dir/save.dat"]
