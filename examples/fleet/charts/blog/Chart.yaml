apiVersion: v2
name: blog
description: A chart whose values are the same on every cluster
version: 1.0.0
