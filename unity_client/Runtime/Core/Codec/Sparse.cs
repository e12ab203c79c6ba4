using System;

namespace Vrflow.Core
{
    /// <summary>Walks through values that are listed at some of many places, in rising order.</summary>
    sealed class Sparse
    {
        const int Done = int.MaxValue;

        readonly Packed packed = new Packed();
        Packed.Reader gaps, values;
        int left, size;

        /// <summary>The place of the next entry. After the last, it is past every place.</summary>
        public int Place { get; private set; }

        /// <summary>Reads the list at the start of `data`, and returns what follows it.</summary>
        public ArraySegment<byte> Load(ArraySegment<byte> data, int size)
        {
            if (data.Count < 8) throw CutShort();
            uint count = BitConverter.ToUInt32(data.Array, data.Offset);
            uint length = BitConverter.ToUInt32(data.Array, data.Offset + 4);
            if (length > data.Count - 8) throw CutShort();
            if (count > size)
                throw new ProtocolException($"a sparse list has {count} entries, past its size of {size}");
            (left, this.size, Place) = ((int)count, size, -1);
            if (left > 0)
            {
                packed.Load(data.Slice(8, (int)length), 2 * left);
                (gaps, values) = (packed.From(0), packed.From(left));
            }
            Advance();
            return data.Slice(8 + (int)length);
        }

        /// <summary>The value at `Place`, which then moves on.</summary>
        public int Take()
        {
            int value = values.Signed();
            Advance();
            return value;
        }

        /// <summary>Takes the whole list as the cells that are masked out. The rest become 255.</summary>
        public void TakeMask(byte[] mask)
        {
            mask.AsSpan().Fill(255);
            for (; Place < mask.Length; Take()) mask[Place] = 0;
        }

        void Advance()
        {
            if (left-- == 0)
            {
                Place = Done;
                return;
            }
            long place = Place + 1L + gaps.Unsigned();
            if (place >= size)
                throw new ProtocolException($"a sparse list has an entry at {place}, past its size of {size}");
            Place = (int)place;
        }

        static ProtocolException CutShort() => new ProtocolException("a sparse list is cut short");
    }
}
