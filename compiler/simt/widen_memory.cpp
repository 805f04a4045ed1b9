// Loads and stores.
#include "compiler/simt/lane_array.h"
#include "compiler/simt/scratch.h"
#include "compiler/simt/widen.h"

namespace booth {

using namespace llvm;

namespace {

// Other cores may be watching a volatile or atomic access, unless it is to scratch memory.
bool can_be_vector(const Instruction& access) {
  const bool ordered =
      (access.isVolatile() || access.isAtomic()) && !access.hasMetadata(scratch_mark);
  return !ordered && is_packed_element(getLoadStoreType(&access));
}

// One row of a load or a store. A store gives no parts.
class Access {
 public:
  Access(GangBuilder& gang, Instruction& access, unsigned row)
      : gang_(gang),
        ir_(gang.ir),
        access_(access),
        row_(row),
        pointer_(accessed_pointer(access)),
        stored_(isa<StoreInst>(access) ? access.getOperand(0) : nullptr),
        type_(getLoadStoreType(&access)),
        bytes_(accessed_bytes(access)),
        in_scratch_(access.hasMetadata(scratch_mark)),
        lanes_(gang.mask_for(access, row)) {}

  Parts emit() {
    const AccessPattern pattern = pattern_of(access_, gang_.shapes);
    if (pattern == AccessPattern::scattered || pattern == AccessPattern::strided) {
      gang_.note(access_, stored_
                              ? "scatters: neighbouring threads do not write neighbouring elements"
                              : "gathers: neighbouring threads do not read neighbouring elements");
    }
    if (pattern == AccessPattern::scattered) return scattered();
    return gang_.choose(
        gang_.holds(pointer_, row_),
        [&] {
          if (pattern == AccessPattern::uniform) return at_one_address();
          if (pattern == AccessPattern::strided) return strided();
          return contiguous(pattern == AccessPattern::reversed);
        },
        [&] { return scattered(); });
  }

  Value* load_scalar() {
    Value* address = gang_.base(pointer_, row_);
    if (!gang_.never_idle(access_, row_)) {
      Value* anywhere = ir_.CreateAddrSpaceCast(gang_.variable(type_), address->getType());
      address = ir_.CreateSelect(gang_.any(lanes_), address, anywhere);
    }
    return gang_.copy(access_, {address});
  }

  Parts scattered() {
    const VectorUnit& unit = gang_.context.unit;
    if (!can_be_vector(access_)) return one_at_a_time();
    const std::optional<NarrowAddress> narrow = gang_.narrow_address(pointer_, row_, in_scratch_);
    const bool has_instruction = bytes_ >= 4 && (stored_ ? unit.masks_freely : unit.gathers);
    // A guess that failed is too rare to be worth the code.
    const bool is_usual = !gang_.shapes.of(pointer_).has_base();
    if (narrow && is_usual && !(has_instruction && unit.gathers_quickly)) {
      if (GangBuilder::is_full(lanes_)) return through(*narrow, narrow->offsets);
      if (!stored_ && gang_.never_idle(access_, row_)) {
        return through(*narrow, with_idle_lanes_filled(narrow->offsets));
      }
    }
    if (!has_instruction) return one_at_a_time();
    return results(gang_.each_column([&](unsigned column) {
      Value* addresses =
          narrow ? narrow->at(ir_, narrow->offsets[column]) : gang_.part(pointer_, row_, column);
      if (stored_) {
        return tagged(ir_.CreateMaskedScatter(gang_.part(stored_, row_, column), addresses,
                                              Align(bytes_), lanes_[column]));
      }
      Type* type = gang_.part_type(type_);
      return tagged(ir_.CreateMaskedGather(type, addresses, Align(bytes_), lanes_[column],
                                           Constant::getNullValue(type)));
    }));
  }

 private:
  bool has_masked_form() const {
    return gang_.context.unit.masks_freely || (gang_.context.unit.gathers && bytes_ >= 4);
  }

  Parts one_at_a_time() { return lane_by_lane(gang_, access_, row_, lanes_); }

  template <class Made>
  Made* tagged(Made* made) {
    made->copyMetadata(access_, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
    return made;
  }

  Parts results(Parts parts) { return stored_ ? Parts() : std::move(parts); }

  Parts at_one_address() {
    if (!stored_) return gang_.stepping_parts(load_scalar(), 0);
    gang_.when(gang_.never_idle(access_, row_) ? ir_.getTrue() : gang_.any(lanes_), [&] {
      if (gang_.shapes.of(stored_).is_scalar()) {
        gang_.copy(access_, {gang_.base(stored_, row_), gang_.base(pointer_, row_)});
        return;
      }
      // Any one thread's store may be the one that lasts.
      lane_by_lane(gang_, access_, row_, lanes_, {}, Lanes::first);
    });
    return {};
  }

  Parts contiguous(bool reversed) {
    const auto columns = [&](bool masked) {
      return results(
          gang_.each_column([&](unsigned column) { return vector(column, reversed, masked); }));
    };
    if (GangBuilder::is_full(lanes_)) return columns(false);
    // AVX2's masked stores take ten times as long as plain ones on AMD's processors.
    if (gang_.context.unit.masks_freely || may_touch_neighbours() ||
        (!stored_ && has_masked_form())) {
      return columns(true);
    }
    return gang_.choose(
        gang_.all(lanes_), [&] { return columns(false); },
        [&] { return has_masked_form() ? columns(true) : one_at_a_time(); });
  }

  bool may_touch_neighbours() const {
    return in_scratch_ && !gang_.context.unit.masks_freely && gang_.never_idle(access_, row_);
  }

  Value* vector(unsigned column, bool reversed, bool masked) {
    const int64_t lanes = gang_.gang.lanes;
    const int64_t first = reversed ? 1 - (column + 1) * lanes : column * lanes;
    Value* address = ir_.CreatePtrAdd(gang_.base(pointer_, row_), ir_.getInt64(first * bytes_));
    const auto ordered = [&](Value* part) {
      return reversed ? ir_.CreateVectorReverse(part) : part;
    };
    Type* type = gang_.part_type(type_);
    const auto load = [&] { return tagged(ir_.CreateAlignedLoad(type, address, Align(1))); };
    Value* on = masked ? ordered(lanes_[column]) : nullptr;
    if (!stored_) {
      if (!masked || may_touch_neighbours()) return ordered(load());
      return ordered(
          tagged(ir_.CreateMaskedLoad(type, address, Align(1), on, Constant::getNullValue(type))));
    }
    Value* value = ordered(gang_.part(stored_, row_, column));
    if (!masked) return tagged(ir_.CreateAlignedStore(value, address, Align(1)));
    if (!may_touch_neighbours()) return tagged(ir_.CreateMaskedStore(value, address, Align(1), on));
    // Untagged, because the neighbours may belong to other objects.
    Value* before = ir_.CreateAlignedLoad(type, address, Align(1));
    return ir_.CreateAlignedStore(ir_.CreateSelect(on, value, before), address, Align(1));
  }

  // With every lane on, scalar accesses at constant offsets beat a gather.
  Parts strided() {
    if (!GangBuilder::is_full(lanes_)) return scattered();
    const int64_t stride = gang_.shapes.of(pointer_).stride;
    return unrolled([&](unsigned column, unsigned lane) {
      return ir_.CreatePtrAdd(gang_.base(pointer_, row_),
                              ir_.getInt64(stride * (column * gang_.gang.lanes + lane)));
    });
  }

  Parts unrolled(function_ref<Value*(unsigned column, unsigned lane)> address_of) {
    return results(gang_.each_column([&](unsigned column) {
      Value* part =
          stored_ ? gang_.part(stored_, row_, column) : PoisonValue::get(gang_.part_type(type_));
      for (unsigned lane = 0; lane < gang_.gang.lanes; ++lane) {
        Value* address = address_of(column, lane);
        if (stored_) {
          tagged(ir_.CreateAlignedStore(ir_.CreateExtractElement(part, lane), address, Align(1)));
        } else {
          part = ir_.CreateInsertElement(
              part, tagged(ir_.CreateAlignedLoad(type_, address, Align(1))), lane);
        }
      }
      return part;
    }));
  }

  Parts through(const NarrowAddress& address, const Parts& offsets) {
    const LaneArray lanes(gang_, offsets, LaneArray::in_memory);
    return unrolled([&](unsigned column, unsigned lane) {
      return address.at(ir_, lanes.get(ir_.getInt64(column * gang_.gang.lanes + lane)));
    });
  }

  // Idle lanes borrow the offset of one that is on, and may then load like it.
  Parts with_idle_lanes_filled(const Parts& offsets) {
    Value* first_on = ir_.CreateBinaryIntrinsic(Intrinsic::cttz, gang_.bits(lanes_), ir_.getTrue());
    Value* borrowed =
        ir_.CreateVectorSplat(gang_.gang.lanes, LaneArray(gang_, offsets).get(first_on));
    return gang_.each_column([&](unsigned column) {
      return ir_.CreateSelect(lanes_[column], offsets[column], borrowed);
    });
  }

  GangBuilder& gang_;
  IRBuilder<>& ir_;
  Instruction& access_;
  unsigned row_;
  Value* pointer_;
  Value* stored_;
  Type* type_;
  int64_t bytes_;
  bool in_scratch_;
  Parts lanes_;
};

}  // namespace

AccessPattern pattern_of(const Instruction& access, const Shapes& shapes) {
  const Shape address = shapes.of(accessed_pointer(access));
  if (!address.has_base()) return AccessPattern::scattered;
  if (address.stride == 0) return AccessPattern::uniform;
  if (!can_be_vector(access)) return AccessPattern::scattered;
  const int64_t bytes = accessed_bytes(access);
  if (address.stride == bytes) return AccessPattern::contiguous;
  return address.stride == -bytes ? AccessPattern::reversed : AccessPattern::strided;
}

RowValue widen_load(GangBuilder& gang, LoadInst& load, unsigned row) {
  Access access(gang, load, row);
  if (gang.shapes.of(&load).is_scalar()) return {access.load_scalar()};
  if (load.use_empty()) return {};
  return {.parts = access.emit()};
}

Parts widen_scattered(GangBuilder& gang, Instruction& access, unsigned row) {
  return Access(gang, access, row).scattered();
}

void widen_prefetch(GangBuilder& gang, Instruction& prefetch) {
  constexpr int64_t line_bytes = 64;
  Value* pointer = prefetch.getOperand(0);
  const Shape shape = gang.shapes.of(pointer);
  if (!shape.has_base() || shape.stride > line_bytes) return;
  for (unsigned row = 0; row < gang.rows_of(pointer); ++row) {
    for (int64_t offset = 0; offset < shape.stride * gang.gang.width(); offset += line_bytes) {
      gang.copy(prefetch, {gang.advanced(gang.base(pointer, row), gang.ir.getInt64(offset))});
    }
  }
}

void widen_store(GangBuilder& gang, StoreInst& store, unsigned row) {
  Access(gang, store, row).emit();
}

}  // namespace booth
