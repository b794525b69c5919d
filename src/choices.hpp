// Between ContainerOptions and the flat types that have HUSK_CONTAINER_CHOICES.
#pragma once

#include <husk/container.hpp>

namespace husk {

/// `container`, with what `flat` chooses laid over it.
template <class Flat>
ContainerOptions chosen(const Flat& flat, ContainerOptions container) {
  container.memory = flat.memory.value_or(container.memory);
  container.cpus = flat.cpus.value_or(container.cpus);
  container.pids = flat.pids.value_or(container.pids);
  container.tmp_size = flat.tmp_size.value_or(container.tmp_size);
  if (!flat.image.empty()) container.image = flat.image;
  container.engine = flat.engine.value_or(container.engine);
  if (!flat.runtime.empty()) container.runtime = flat.runtime;
  if (!flat.kubernetes_namespace.empty()) container.kubernetes_namespace = flat.kubernetes_namespace;
  return container;
}

/// The same over the defaults.
template <class Flat>
ContainerOptions chosen(const Flat& flat) {
  return chosen(
      flat, {.memory = flat.memory.value_or(ContainerOptions().memory), .start_timeout = flat.start_timeout});
}

/// A flat type with the container's settings of `source`.
template <class Flat, class Source>
Flat choosing(const Source& source) {
  return {.memory = source.memory,
          .cpus = source.cpus,
          .pids = source.pids,
          .tmp_size = source.tmp_size,
          .image = source.image,
          .engine = source.engine,
          .runtime = source.runtime,
          .kubernetes_namespace = source.kubernetes_namespace,
          .start_timeout = source.start_timeout};
}

}  // namespace husk
