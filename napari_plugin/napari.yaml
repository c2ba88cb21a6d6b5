name: daskembed
