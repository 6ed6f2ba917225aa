;; The jar holds only Python, so building it needs no dependency and no network.
(defproject wordstorm "0.3.0"
  :resource-paths ["_resources"]
  :source-paths []
  :target-path "_build"
  :jar-exclusions [#"__pycache__"]
  :offline? true)
